// What measuring costs: jobs of a real lab against a bare page that calls the same wasm. Each job
// takes turns with a bare browser of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { descendants, eventually } from "../../e2e/support/processes.ts";
import { BareBrowser, sameWork } from "./bare-browser.ts";
import { posts } from "./bare-site.ts";
import { describeSetUp, phasesOf, runJobs, startJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, mean } from "./statistics.ts";
import { Pausable, takeTurns } from "./turns.ts";

// The first is cold, and the last only keeps the other side company until it has caught up.
const RUNS = 5;

/** When the warm runs decoded, and their mean time less pauses. A median would hide a rare stall. */
function warmDecoding(program, runs) {
  const spans = runs
    .slice(1, -1)
    .map(({ startedAt, tokenTimesMs: ms }) => [startedAt + ms[0], startedAt + ms.at(-1)]);
  const ms = mean(spans.map((span) => program.runningMs(...span)));
  return { from: spans[0][0], to: spans.at(-1)[1], ms };
}

function runsOf(report) {
  const prefills = phasesOf(report).filter(({ name }) => name === "prefill");
  return report.runs.map((run, index) => ({
    startedAt: prefills[index].start,
    tokenTimesMs: run.token_times_ms,
  }));
}

/** Most of the time that a job takes to load. With all of it, the lab would creep ahead. */
function headStartMs(report) {
  const startOf = (phase) => phasesOf(report).find(({ name }) => name === phase).start;
  return 0.75 * (startOf("prefill") - startOf("launch"));
}

const [, sample] = await runJobs({ jobs: 2, runs: 1 });
const bareBrowser = new BareBrowser(sample);
await bareBrowser.run(sameWork(sample, 1));
const jobs = startJobs({ jobs: options.rounds + 1, runs: RUNS });
const lab = new Pausable(jobs.child);

// Each browser has a supervisor of its own, which outlives all of its processes.
const supervisors = new Set();
async function labStartsAnotherBrowser() {
  const { child } = jobs;
  const ended = () => child.exitCode !== null || child.signalCode !== null;
  await eventually("the lab's next browser", () => {
    const found = descendants(child.pid).find(({ command }) => command.includes("--supervise"));
    return ended() || (found && !supervisors.has(found.pid) && supervisors.add(found.pid));
  });
  return !ended();
}

async function runBareBesideJob() {
  // Each loads alone, so that the two then decode at the same time.
  lab.pause();
  const { child, result } = bareBrowser.start(sameWork(sample, RUNS));
  await Promise.race([once(posts, "loaded"), result]);
  const browser = new Pausable(child);
  browser.pause();
  lab.resume();
  await sleep(headStartMs(sample));
  await takeTurns(browser, lab, Promise.race([once(posts, "done"), result]));
  // Or the next job would start while this browser ends.
  lab.pause();
  const runs = await result;
  lab.resume();
  assert.deepEqual(runs[0].tokenIds, sample.runs[0].token_ids, "the bare page did other work");
  return warmDecoding(browser, runs);
}

const pages = [];
while (await labStartsAnotherBrowser()) {
  console.error(`browser ${pages.length + 1}`);
  pages.push(await runBareBesideJob());
}

// The first job has filled the lab's caches. Pairs go by time, as a browser may only be a probe.
const pairs = (await jobs.reports).slice(1).flatMap((report) => {
  const job = warmDecoding(lab, runsOf(report));
  const page = pages.find(({ from, to }) => job.from < to && from < job.to);
  return page ? [[job.ms, page.ms]] : [];
});
assert.ok(pairs.length >= 3, "the two sides hardly decoded at the same time; raise --tokens");
const [measured, bare] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
console.log(`${describeSetUp(sample)}
Rounds that count, as the two decoded at the same time: ${pairs.length}
Their ratios: ${pairs.map(([job, page]) => (job / page).toFixed(3)).join(" ")}
Warm decode, ms: ${formatMean(measured, 1)} measured, ${formatMean(bare, 1)} bare
Measured over bare: ${formatRatio(measured, bare)}; the target is under 1.01`);
