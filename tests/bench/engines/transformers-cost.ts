// Whether the harness slows Transformers.js down: jobs of a real lab against a plain page.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { interleave, meanOfWarm, printCost } from "./statistics.ts";

const { runs } = options;
const job = { engine: "transformers.js", runs };
const [sample] = await runJobs({ ...job, runs: 1 });
const dtype = /^model_(\w+)\.onnx$/.exec(basename(options.model))?.[1] ?? "fp32";
const partsOf = (times) => ({
  Prefill: meanOfWarm(times.map((run) => run[0])),
  Decode: meanOfWarm(times.map((run) => run.at(-1) - run[0])),
});

const { harness, plain } = await interleave(options.rounds, {
  async harness() {
    const [report] = await runJobs(job);
    return partsOf(report.runs.map((run) => run.token_times_ms));
  },
  async plain() {
    const task = { kind: "transformers", prompt: sample.model.formatted_prompt, dtype, runs };
    const made = await new BareBrowser(sample).run(task);
    assert.deepEqual(made[0].ids, sample.runs[0].token_ids, "the plain page did other work");
    return partsOf(made.map(({ times }) => times));
  },
});

console.log(describeSetUp(sample));
printCost(harness, plain);
