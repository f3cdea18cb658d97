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
import { slownessAmong, tokensBeside, warmDecoding } from "./paired-tokens.ts";
import { formatRatio, mean } from "./statistics.ts";
import { holdBack, Pausable, takeTurns } from "./turns.ts";

const RUNS = 6;
// Short, so that the two spend most of their time decoding.
const prompt = "Hi";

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

const [, sample] = await runJobs({ jobs: 2, runs: 1, prompt });
const bareBrowser = new BareBrowser(sample);
await bareBrowser.run(sameWork(sample, 1));
const jobs = startJobs({ jobs: options.rounds + 1, runs: RUNS, prompt });
const lab = new Pausable(jobs.child);

// Each browser has a supervisor of its own, which outlives all of its processes.
const supervisors = new Set();
async function labStartsAnotherBrowser() {
  const { child } = jobs;
  const ended = () => child.exitCode !== null || child.signalCode !== null;
  await eventually("the lab's next browser", () => {
    const found = descendants(child.pid).find(({ command }) =>
      /--supervise.*--user-data-dir/.test(command),
    );
    return ended() || (found && !supervisors.has(found.pid) && supervisors.add(found.pid));
  });
  return !ended();
}

async function runBareBesideJob() {
  // Each loads alone, so that the two then decode at the same time.
  const { child, result } = bareBrowser.start(sameWork(sample, RUNS));
  await holdBack(lab, Promise.race([once(posts, "loaded"), result]));
  const browser = new Pausable(child);
  browser.pause();
  lab.resume();
  await sleep(headStartMs(sample));
  await takeTurns(browser, lab, Promise.race([once(posts, "done"), result]));
  // Or the next job would start while this browser ends.
  const runs = await holdBack(lab, result);
  lab.resume();
  assert.deepEqual(runs[0].tokenIds, sample.runs[0].token_ids, "the bare page did other work");
  return warmDecoding(browser, runs);
}

const pages = [];
while (await labStartsAnotherBrowser()) {
  console.error(`browser ${pages.length + 1}`);
  pages.push(await runBareBesideJob());
}

// The first job has filled the lab's caches.
const measured = (await jobs.reports).slice(1).map((report) => warmDecoding(lab, runsOf(report)));
const slowness = slownessAmong([...measured, ...pages]);
const pairs = measured
  .flatMap((job) => pages.map((page) => [tokensBeside(job, page), tokensBeside(page, job)]))
  .filter((pair) => pair.every(({ length }) => length >= options.tokens));
assert.ok(pairs.length >= 3, "the two sides hardly decoded at the same time; raise --tokens");
const [ofJobs, ofPages] = [0, 1].map((side) => pairs.map((pair) => slowness(pair[side])));
console.log(`${describeSetUp(sample)}
Rounds that count, as the two decoded at the same time: ${pairs.length}
Tokens compared in a round: ${mean(pairs.flat().map(({ length }) => length)).toFixed(0)} a side
The rounds' ratios: ${ofJobs.map((job, round) => (job / ofPages[round]).toFixed(3)).join(" ")}
Decode time, measured over bare: ${formatRatio(ofJobs, ofPages)}; the target is under 1.01`);
