// Splits the time of one WebGPU token, and of a prompt, in a bare page. Run it with --backend webgpu.
import assert from "node:assert/strict";
import { descendants } from "../../e2e/support/processes.ts";
import { BareBrowser, sameWork } from "./bare-browser.ts";
import { posts } from "./bare-site.ts";
import { describeSetUp, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, interleave, mean } from "./statistics.ts";
import { STORY } from "./story.ts";

const RUNS = 3;
const PROCESSES = { renderer: "--type=renderer", "GPU process": "--type=gpu-process" };
const GROUPS = {
  call: "WebGPU calls",
  wait: "Waiting for the GPU process and the GPU",
  "read-back": "Read-back",
};

function cpuSeconds(type) {
  const found = descendants(process.pid).filter(({ command }) => command.includes(type));
  return found.reduce((sum, one) => sum + one.cpuSeconds, 0);
}

assert.equal(options.backend, "webgpu", "this profile needs --backend webgpu");
const [report] = await runJobs({ runs: 1, prompt: STORY });
const browser = new BareBrowser(report);

/** The warm runs of one browser, with the cores that each of its processes kept busy meanwhile. */
async function measure(probe) {
  const marks = {};
  for (const name of ["warm", "ran"]) {
    posts.once(name, () => {
      marks[name] = { at: performance.now(), seconds: Object.values(PROCESSES).map(cpuSeconds) };
    });
  }
  const runs = (await browser.run({ ...sameWork(report, RUNS), probe })).slice(1);
  assert.deepEqual(runs[0].tokenIds, report.runs[0].token_ids, `${probe} gave other tokens`);
  const { warm, ran } = marks;
  const cores = ran.seconds.map(
    (end, index) => (1e3 * (end - warm.seconds[index])) / (ran.at - warm.at),
  );
  return { runs, cores };
}

const SAVINGS = ["fewer waits", "fewer calls", "fewer waits and fewer calls"];
const probes = ["nothing", "timed calls", ...SAVINGS];
const arms = Object.fromEntries(probes.map((probe) => [probe, () => measure(probe)]));
const results = await interleave(options.rounds, arms);

/** `partOf` gives a run's time and calls in one step, and the number to divide both by. */
function printProfile(heading, partOf) {
  const each = (probe, figure) =>
    results[probe].map(({ runs }) =>
      mean(runs.map(partOf).map((part) => figure(part) / part.count)),
    );
  const msOf = (probe) => each(probe, ({ ms }) => ms);
  const keys = Object.keys(partOf(results["timed calls"][0].runs[0]).calls).toSorted();
  const tally = (chosen, figure) =>
    each("timed calls", ({ calls }) =>
      chosen.reduce((sum, key) => sum + (calls[key]?.[figure] ?? 0), 0),
    );
  const printRow = (label, chosen) =>
    console.log(
      `| ${label} | ${mean(tally(chosen, "count")).toFixed(1)} | ${formatMean(tally(chosen, "ms"))} |`,
    );

  const timed = msOf("timed calls");
  console.log(`
| ${heading} | Count | ms |
|---|---:|---:|
| All, unprofiled | | ${formatMean(msOf("nothing"))} |
| All, profiled | | ${formatMean(timed)} |
| wasm, and Dawn's JavaScript | | ${formatMean(tally(keys, "ms").map((ms, round) => timed[round] - ms))} |`);
  for (const [group, label] of Object.entries(GROUPS)) {
    const members = keys.filter((key) => key.startsWith(`${group}: `));
    printRow(label, members);
    for (const key of members) printRow(`- ${key.split(": ")[1]}`, [key]);
  }
  console.log();
  for (const saving of SAVINGS) {
    console.log(`Speed with ${saving}, over plain: ${formatRatio(msOf("nothing"), msOf(saving))}`);
  }
}

console.log(describeSetUp(report));
printProfile("For each token", (run) => ({
  ms: run.decodeMs,
  calls: run.decodeCalls,
  count: run.generatedTokens - 1,
}));
printProfile(`For a prompt of ${report.runs[0].n_p_eval} tokens`, (run) => ({
  ms: run.prefillMs,
  calls: run.prefillCalls,
  count: 1,
}));
console.log();
for (const [index, name] of Object.keys(PROCESSES).entries()) {
  const busy = results.nothing.map(({ cores }) => cores[index]);
  console.log(`Cores busy in the ${name}: ${formatMean(busy, 2)}`);
}
