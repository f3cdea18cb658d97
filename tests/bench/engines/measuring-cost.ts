// What measuring costs: jobs of a real lab against a bare page that calls the same wasm. Each job
// takes turns with a bare browser of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { eventually, findBrowser } from "../../e2e/support/processes.ts";
import { BareBrowser, sameWork } from "./bare-browser.ts";
import { posts } from "./bare-site.ts";
import { describeSetUp, phasesOf, runJobs, startJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, mean } from "./statistics.ts";
import { Pausable, takeTurns } from "./turns.ts";

// The first is cold, and the last only keeps the other side company until it has caught up.
const RUNS = 5;

/** From the first token to the last, less pauses. A mean, so that a rare stall counts too. */
function warmDecodeMs(program, runs) {
  const decodeMs = ({ startedAt, tokenTimesMs }) =>
    program.runningMs(startedAt + tokenTimesMs[0], startedAt + tokenTimesMs.at(-1));
  return mean(runs.slice(1, -1).map(decodeMs));
}

function runsOf(report) {
  const prefills = phasesOf(report).filter(({ name }) => name === "prefill");
  return report.runs.map((run, index) => ({
    startedAt: prefills[index].start,
    tokenTimesMs: run.token_times_ms,
  }));
}

const [sample] = await runJobs({ runs: 1 });
const bareBrowser = new BareBrowser(sample);
const jobs = startJobs({ jobs: options.rounds + 1, runs: RUNS });
const lab = new Pausable(jobs.child);

const seenBrowsers = new Set();
async function awaitNextJob() {
  const another = () => {
    const pid = findBrowser(jobs.child.pid)?.pid;
    return !seenBrowsers.has(pid) && pid;
  };
  const ended = jobs.reports.then(() => assert.fail("the campaign ended early"));
  seenBrowsers.add(await Promise.race([eventually("the next job", another), ended]));
}

async function runBareBesideJob() {
  // The bare page loads more slowly, and the two should decode at the same time.
  lab.pause();
  const { child, result } = bareBrowser.start(sameWork(sample, RUNS));
  await Promise.race([once(posts, "loaded"), result]);
  const browser = new Pausable(child);
  const runs = await takeTurns(lab, browser, result);
  assert.deepEqual(runs[0].tokenIds, sample.runs[0].token_ids, "the bare page did other work");
  return warmDecodeMs(browser, runs);
}

const bareRounds = [];
for (let round = 0; round <= options.rounds; round++) {
  console.error(`round ${round} of ${options.rounds}`);
  await awaitNextJob();
  bareRounds.push(await runBareBesideJob());
}
const measuredRounds = (await jobs.reports).map((report) => warmDecodeMs(lab, runsOf(report)));

// Round 0 has filled both browsers' caches.
const [measured, bare] = [measuredRounds.slice(1), bareRounds.slice(1)];
console.log(`${describeSetUp(sample)}
Warm decode, ms: ${formatMean(measured, 1)} measured, ${formatMean(bare, 1)} bare
Measured over bare: ${formatRatio(measured, bare)}; the target is under 1.01`);
