// Whether the harness slows Transformers.js down: jobs of a real lab against a plain page.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { interleave, printCost } from "./statistics.ts";

// The first run is cold, and the second is measured.
const runs = 2;
const job = { engine: "transformers.js", runs };
const [sample] = await runJobs(job);
const dtype = /^model_(\w+)\.onnx$/.exec(basename(options.model))?.[1] ?? "fp32";
const partsOf = (times) => ({ Prefill: times[0], Decode: times.at(-1) - times[0] });

const { harness, plain } = await interleave(options.rounds, {
  async harness() {
    const [report] = await runJobs(job);
    return partsOf(report.runs.at(-1).token_times_ms);
  },
  async plain() {
    const task = { kind: "transformers", prompt: sample.model.formatted_prompt, dtype, runs };
    const { times, ids } = await new BareBrowser(sample).run(task);
    assert.deepEqual(ids, sample.runs[0].token_ids, "the plain page did other work");
    return partsOf(times);
  },
});

console.log(describeSetUp(sample));
printCost(harness, plain);
