// Starting programs, and looking at what they started.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Starts a program that the test stops, at the latest, when it ends. */
export function start(test, program, args, options = {}) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "pipe"], ...options });
  const started = { child, stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      started[stream] += text;
    });
  }
  started.ended = once(child, "close").then(([status]) => ({ ...started, status }));
  test.after(async () => {
    child.kill("SIGTERM");
    await started.ended;
  });
  return started;
}

/** The first truthy value that `look` gives. */
export async function eventually(what, look) {
  const deadline = Date.now() + 120_000;
  while (Date.now() < deadline) {
    const value = await look();
    if (value) return value;
    await sleep(50);
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Waits for a program to say `words`, after the first `from` characters of its standard error. */
export async function says(program, words, from = 0) {
  let ended = false;
  program.ended.then(() => {
    ended = true;
  });
  const match = () => words.exec(program.stderr.slice(from));
  await eventually(words, () => match() || ended).catch(() => {});
  assert.ok(match(), `it never said ${words}:\n${program.stderr}`);
  return match();
}

function describe(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    if (fields[0] === "Z") return undefined;
    return {
      pid,
      parent: Number(fields[1]),
      cpuSeconds: (Number(fields[11]) + Number(fields[12])) / 100,
      startTime: fields[19],
      command: readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " "),
    };
  } catch {
    return undefined;
  }
}

/** Every living process below `root`, parents first. */
export function descendants(root) {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => describe(Number(name)) ?? []);
  const found = all.filter(({ parent }) => parent === root);
  for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
  return found;
}

export function isAlive({ pid, startTime }) {
  return describe(pid)?.startTime === startTime;
}

const awaitRenderer = (what, root, isReady) =>
  eventually(what, () =>
    descendants(root).find((found) => found.command.includes("--type=renderer") && isReady(found)),
  );

/** Waits for a renderer below `root` that is well into an endless job. */
export const busyRenderer = (root) =>
  awaitRenderer("a busy renderer", root, ({ cpuSeconds }) => cpuSeconds > 2);

function heapMegabytes({ pid }) {
  try {
    return /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1000;
  } catch {
    return 0;
  }
}

/**
 * Waits for a renderer below `root` that has read most of a model of 135M parameters. Memory tells
 * that on any computer, where a fast one would end a short job before a given CPU time.
 */
export const rendererWithModel = (root) =>
  awaitRenderer("a renderer with its model", root, (found) => heapMegabytes(found) > 120);

/** The main process of a job's browser below `root`, if there is one. */
export function findBrowser(root) {
  return descendants(root).find(
    ({ command }) =>
      command.includes("--user-data-dir") &&
      !/paddock-(agent|watch)|--type=|^\/bin\/sh/.test(command),
  );
}
