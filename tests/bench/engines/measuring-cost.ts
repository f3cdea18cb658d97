// What measuring costs: the harness and the agent against a bare page that calls the same wasm,
// and the agent's CPU time during timed runs.
import assert from "node:assert/strict";
import { descendants } from "../../e2e/support/processes.ts";
import { BareBrowser, sameWork } from "./bare-browser.ts";
import { describeSetUp, phasesOf, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, interleave, median } from "./statistics.ts";

const RUNS = 4;
// The kernel counts CPU time in steps of 10 ms, so the agent is watched over longer jobs.
const WATCHED = { jobs: 3, runs: 8 };
const SAMPLE_INTERVAL_MS = 250;

/** For each job, the percentage of a core that the agent and its supervisor used during the runs. */
async function watchAgent() {
  const samples = [];
  const sampler = setInterval(() => {
    const own = descendants(process.pid).filter(({ command }) =>
      /^\S*paddock-(agent|watch)/.test(command),
    );
    samples.push({ at: Date.now(), seconds: own.reduce((sum, one) => sum + one.cpuSeconds, 0) });
  }, SAMPLE_INTERVAL_MS);
  const reports = await runJobs(WATCHED).finally(() => clearInterval(sampler));
  const shares = reports.map((report) => {
    const timed = phasesOf(report).filter(({ name }) => name === "prefill" || name === "decode");
    // The last phase also holds the browser's exit.
    const inside = samples.filter(({ at }) => at > timed[0].start && at < timed.at(-1).start);
    const [first, last] = [inside[0], inside.at(-1)];
    assert.ok(inside.length > 1 && last.seconds > 0, "the runs were too short; raise --tokens");
    return (1e5 * (last.seconds - first.seconds)) / (last.at - first.at);
  });
  return { report: reports[0], shares };
}

const { report, shares } = await watchAgent();
const warmMedian = (times) => median(times.slice(1));
const { harness, bare } = await interleave(options.rounds, {
  async harness() {
    const [{ runs }] = await runJobs({ runs: RUNS });
    return warmMedian(runs.map((run) => run.t_eval_ms));
  },
  async bare() {
    const runs = await new BareBrowser(report).run(sameWork(report, RUNS));
    assert.deepEqual(runs[0].tokenIds, report.runs[0].token_ids, "the bare page did other work");
    return warmMedian(runs.map((run) => run.tEvalMs));
  },
});

console.log(`${describeSetUp(report)}
Warm decode, ms: ${formatMean(harness, 1)} measured, ${formatMean(bare, 1)} bare
Measured over bare: ${formatRatio(harness, bare)}; the target is under 1.01
The agent during runs, % of a core: ${formatMean(shares, 2)}; the target is under 0.5`);
