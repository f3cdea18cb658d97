// The CPU time that the agent and its supervisor take during timed runs.
import assert from "node:assert/strict";
import { descendants } from "../../e2e/support/processes.ts";
import { describeSetUp, phasesOf, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean } from "./statistics.ts";

// The kernel counts CPU time in steps of 10 ms, so the jobs are long.
const RUNS = 8;
const SAMPLE_INTERVAL_MS = 250;

const samples = [];
const sampler = setInterval(() => {
  const own = descendants(process.pid).filter(({ command }) =>
    /^\S*paddock-(agent|watch)/.test(command),
  );
  samples.push({ at: Date.now(), seconds: own.reduce((sum, one) => sum + one.cpuSeconds, 0) });
}, SAMPLE_INTERVAL_MS);
const reports = await runJobs({ jobs: options.rounds, runs: RUNS }).finally(() =>
  clearInterval(sampler),
);
const shares = reports.map((report) => {
  const timed = phasesOf(report).filter(({ name }) => name === "prefill" || name === "decode");
  // The last phase also holds the browser's exit.
  const inside = samples.filter(({ at }) => at > timed[0].start && at < timed.at(-1).start);
  const [first, last] = [inside[0], inside.at(-1)];
  assert.ok(inside.length > 1 && last.seconds > 0, "the runs were too short; raise --tokens");
  return (1e5 * (last.seconds - first.seconds)) / (last.at - first.at);
});

console.log(`${describeSetUp(reports[0])}
The agent during runs, % of a core: ${formatMean(shares, 2)}; the target is under 0.5`);
