// Jobs made by the real programs, in a scratch lab.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { bin, campaign } from "../../e2e/support/lab.ts";
import { endOnExit } from "./children.ts";
import { options, scratch } from "./options.ts";

function startPaddock(...args) {
  const words = ["--data", join(scratch, "lab"), ...args];
  const run = promisify(execFile)(join(bin, "paddock"), words, { maxBuffer: 2 ** 28 });
  endOnExit(run.child);
  return run;
}

export const paddock = async (...args) => (await startPaddock(...args)).stdout;

export const paddockJson = async (...args) =>
  JSON.parse(await paddock(...args, "--format", "json"));

/** Starts one arm, from empty browser caches. `child` is the lab, and `reports` a promise. */
export function startJobs({
  engine = "llama.cpp",
  jobs = 1,
  runs,
  tokens = options.tokens,
  prompt,
}) {
  const { model, backend, threads } = options;
  const file = join(scratch, "jobs.toml");
  const settings = { rounds: jobs, runs, tokens, prompt, consistency: false };
  writeFileSync(file, campaign({ engine, model, backend, threads }, settings));
  const run = startPaddock("run", file);
  return { child: run.child, reports: run.then(rawReports) };
}

/** Gives each job's raw report. */
export const runJobs = (settings) => startJobs(settings).reports;

async function rawReports() {
  const reports = [];
  for (const record of await paddockJson("runs")) {
    if (record.status !== "ok") throw new Error(`a job failed: ${record.error_message}`);
    if (record.run > 1) continue;
    reports[record.round - 1] = JSON.parse(await paddock("attempt", record.attempt_id)).report;
  }
  return reports;
}

/** A report's phases, each with its start and end in milliseconds since 1970. */
export function phasesOf({ phases, ended_at }) {
  return phases.map(({ phase, started_at }, index) => ({
    name: phase.replace("PHASE_", "").toLowerCase(),
    start: Date.parse(started_at),
    end: Date.parse(phases[index + 1]?.started_at ?? ended_at),
  }));
}

export function describeSetUp({ engine, browser, environment }) {
  const { model, backend, threads, rounds } = options;
  const { vendor, architecture = "" } = environment.adapter ?? {};
  const device =
    backend === "cpu" ? `${threads} CPU threads` : `WebGPU on ${vendor} ${architecture}`;
  return `${model}, ${device}, ${engine.engine_version} (${engine.variant}), ${browser.name} ${browser.version}, ${rounds} rounds. Brackets hold 95% intervals.`;
}
