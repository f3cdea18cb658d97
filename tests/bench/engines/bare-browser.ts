import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { pageUrl, posts } from "./bare-site.ts";
import { endOnExit } from "./children.ts";
import { scratch } from "./options.ts";

const PATIENCE_MS = 300_000;

/** The browser of `report`, started as the agent started it, with caches that are empty at first. */
export class BareBrowser {
  constructor(report) {
    const home = mkdtempSync(join(scratch, "browser-"));
    this.command = report.browser.arguments.map((word) =>
      word.startsWith("--user-data-dir=") ? `--user-data-dir=${home}/profile` : word,
    );
    this.env = {
      ...process.env,
      HOME: home,
      __GL_SHADER_DISK_CACHE_PATH: home,
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
    };
  }

  /** Starts the browser, has its page do `task`, and stops it. `result` is a promise of the page's. */
  start(task) {
    const [program, ...words] = this.command;
    const child = spawn(program, [...words, pageUrl(task)], { env: this.env, stdio: "ignore" });
    endOnExit(child);
    return { child, result: awaitResult(child) };
  }

  run(task) {
    return this.start(task).result;
  }
}

async function awaitResult(browser) {
  const exited = once(browser, "exit");
  try {
    const [{ error, result }] = await Promise.race([
      once(posts, "done", { signal: AbortSignal.timeout(PATIENCE_MS) }),
      exited.then(([status]) => [{ error: `the browser ended with status ${status}` }]),
    ]);
    if (error) throw new Error(error);
    return result;
  } finally {
    browser.kill("SIGINT");
    await exited;
  }
}

/** The task that does what the job of `report` did, with the same wasm. */
export const sameWork = ({ engine, model }, runs) => ({
  kind: "engine",
  variant: engine.variant,
  prompt: model.formatted_prompt,
  runs,
});
