// A job's time apart from cooldown, load and inference, against starting and stopping the browser.
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, phasesOf, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, interleave } from "./statistics.ts";

const SHORT = { runs: 1, tokens: 2 };

/** Where a job's time went, from its start to the next job's. The first job fills the caches. */
async function timeJob() {
  const [, job, next] = await runJobs({ jobs: 3, ...SHORT });
  const phases = phasesOf(job);
  const parts = {};
  for (const { name, start, end } of phases) parts[name] = (parts[name] ?? 0) + end - start;
  const { cooldown: _rest, load, prefill, decode, ...overhead } = parts;
  return {
    ...overhead,
    "around loading": load - job.model.load_ms,
    "around the run, and exit": prefill + decode - job.runs[0].wall_time_ms,
    "report, and next lease": phasesOf(next)[0].start - phases.at(-1).end,
  };
}

const [report] = await runJobs(SHORT);
// A browser has not started for WebGPU until it has an adapter.
const task = { kind: options.backend === "webgpu" ? "adapter" : "nothing" };
const browser = new BareBrowser(report);
await browser.run(task);
const { jobs, bare } = await interleave(options.rounds, {
  jobs: timeJob,
  async bare() {
    const start = performance.now();
    await browser.run(task);
    return performance.now() - start;
  },
});

const totals = jobs.map((parts) => Object.values(parts).reduce((sum, ms) => sum + ms));
const excess = totals.map((ms, round) => ms - bare[round]);
console.log(describeSetUp(report));
for (const part of Object.keys(jobs[0])) {
  console.log(
    `  ${part}, ms: ${formatMean(
      jobs.map((parts) => parts[part] ?? 0),
      0,
    )}`,
  );
}
console.log(`A job, ms: ${formatMean(totals, 0)}
The bare browser, ms: ${formatMean(bare, 0)}
A job over the bare browser: ${formatRatio(totals, bare)}
A job less the bare browser, ms: ${formatMean(excess, 0)}; the target is at most 500`);
