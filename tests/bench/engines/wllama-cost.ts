// Whether the harness slows wllama down, which would flatter Paddock's own engine: jobs of a real
// lab against a plain page.
import assert from "node:assert/strict";
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { interleave, printCost } from "./statistics.ts";

// The first run is cold, and the second is measured.
const runs = 2;
const job = { engine: "wllama", runs };

const [sample] = await runJobs(job);
const { formatted_prompt: prompt, context_tokens: contextTokens } = sample.model;

const { harness, plain } = await interleave(options.rounds, {
  async harness() {
    const [report] = await runJobs(job);
    const { t_p_eval_ms, t_eval_ms } = report.runs.at(-1);
    return { Prefill: t_p_eval_ms, Decode: t_eval_ms };
  },
  async plain() {
    const task = { kind: "wllama", prompt, contextTokens, runs };
    const { timings } = await new BareBrowser(sample).run(task);
    const { prompt_n, prompt_ms, predicted_n, predicted_ms } = timings.at(-1);
    const work = [sample.runs[0].n_p_eval, options.tokens];
    assert.deepEqual([prompt_n, predicted_n], work, "the plain page did other work");
    return { Prefill: prompt_ms, Decode: predicted_ms };
  },
});

console.log(describeSetUp(sample));
printCost(harness, plain);
