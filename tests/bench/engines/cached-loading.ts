// The time and peak memory to have a cached model ready: a job of Paddock's own engine, whose model
// is on the agent, against a plain page with wllama, whose model is in the browser's storage.
// Both times include compiling the wasm. Both peaks cover the browser's life, with a run of 2 tokens.
import { browserMegabytes } from "../browser-memory.ts";
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, phasesOf, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { formatMean, formatRatio, interleave } from "./statistics.ts";

const SHORT = { runs: 1, tokens: 2 };
const SAMPLE_INTERVAL_MS = 50;

/** What `work` gives, and a function for the browser's peak memory since a moment in it. */
async function watchingMemory(work) {
  const samples = [];
  const sample = () => samples.push({ at: Date.now(), megabytes: browserMegabytes(process.pid) });
  const sampler = setInterval(sample, SAMPLE_INTERVAL_MS);
  const result = await work().finally(() => clearInterval(sampler));
  const peakSince = (start) =>
    Math.max(...samples.filter(({ at }) => at >= start).map(({ megabytes }) => megabytes));
  return [result, peakSince];
}

const [report] = await runJobs(SHORT);
const { formatted_prompt: prompt, context_tokens: contextTokens } = report.model;
const task = { kind: "wllama", prompt, contextTokens, ...SHORT };

// In both, the first start fills the caches and the second is measured.
const { ours, wllama } = await interleave(options.rounds, {
  async ours() {
    const [[, job], peakSince] = await watchingMemory(() => runJobs({ jobs: 2, ...SHORT }));
    const ms = job.engine.compile_ms + job.model.load_ms;
    // The probe has woken the GPU process, which wllama has to do within its own time.
    const probe = phasesOf(job).find(({ name }) => name === "probe");
    const probeMs = options.backend === "webgpu" ? probe.end - probe.start : 0;
    return { ms: ms + probeMs, megabytes: peakSince(phasesOf(job)[0].start) };
  },
  async wllama() {
    const browser = new BareBrowser(report);
    await browser.run(task);
    const [{ readyMs }, peakSince] = await watchingMemory(() => browser.run(task));
    return { ms: readyMs, megabytes: peakSince(0) };
  },
});

console.log(describeSetUp(report));
for (const [figure, label] of [
  ["ms", "Time until ready, ms"],
  ["megabytes", "Peak memory, MB"],
]) {
  const [one, other] = [ours, wllama].map((rounds) => rounds.map((round) => round[figure]));
  console.log(`${label}: ${formatMean(one, 0)} ours, ${formatMean(other, 0)} wllama
  Ours over wllama: ${formatRatio(one, other)}; the target is at most 1`);
}
