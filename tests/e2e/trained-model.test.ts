import assert from "node:assert/strict";
import { test } from "node:test";
import { assertMeasured, campaign, Lab, trainedModel } from "./support/lab.ts";
import { startNativeLlama } from "./support/native-llama.ts";

const TOKENS = 24;
// In log-probability. With quantized activations, native llama.cpp's own margin at one position
// moves by 0.2 with how the same tokens are batched.
const NEAR_TIE = 0.5;

/** Each token is judged after our own earlier ones, so one near tie doesn't hide the rest. */
async function assertGreedy(t, native, prompt, tokens) {
  const margins = [];
  for (const [position, token] of tokens.entries()) {
    const likeliest = await native.next([...prompt, ...tokens.slice(0, position)]);
    if (likeliest[0].id === token) continue;
    const margin = likeliest[0].logprob - likeliest.find(({ id }) => id === token)?.logprob;
    assert.ok(margin < NEAR_TIE, `token ${position} is ${margin} behind native llama.cpp's`);
    margins.push(margin.toFixed(3));
  }
  t.diagnostic(`${tokens.length - margins.length}/${tokens.length} agree; near ties: ${margins}`);
  assert.ok(margins.length <= tokens.length / 8);
}

test("a trained model gives native llama.cpp's tokens in each browser and variant", async (t) => {
  const lab = new Lab(t);
  const model = trainedModel("SmolLM2-135M-Instruct-Q8_0.gguf");
  const matrix = { model, browser: ["chromium", "firefox"], variant: ["jspi", "asyncify"] };
  const rows = await lab.run(campaign(matrix, { tokens: TOKENS }));
  assert.deepEqual(
    rows.map((row) => [row.arm, `${row.browser}/${row.buildType}`, row.quant, row.build_config]),
    ["chromium/asyncify", "chromium/jspi", "firefox/asyncify", "firefox/jspi"].map((arm) => [
      arm,
      arm,
      "Q8_0",
      "Release",
    ]),
  );
  rows.forEach(assertMeasured);

  const native = await startNativeLlama(lab, model);
  const prompt = await native.promptIds("Explain tides to a child.");
  const generations = [];
  for (const record of (await lab.json("runs")).filter(({ run }) => run === 2)) {
    assert.match(record.text, /\b(tides?|ocean|water|sea|beach)\b/i);
    assert.equal(record.n_eval, TOKENS - 1);
    assert.equal(record.n_p_eval, prompt.length);
    assert.equal(record.gpu_submissions, 0);
    assert.ok(record.ttft_ms >= record.t_p_eval_ms - 1 && record.load_ms > 0);
    assert.ok(
      record.inter_token_p50_ms > 0 && record.inter_token_p99_ms >= record.inter_token_p95_ms,
    );
    assert.ok(record.peak_memory_bytes > 100e6);
    // The engine's two timers must account for the time that the page saw pass.
    const timed = record.t_eval_ms + record.t_p_eval_ms;
    assert.ok(timed <= record.wallTimeMs + 1 && timed > 0.9 * record.wallTimeMs);

    const report = await lab.report(record);
    assert.deepEqual(report.model.prompt_token_ids, prompt);
    generations.push(...report.runs.map((run) => run.token_ids));
  }
  assert.equal(generations.length, 8);
  for (const tokens of generations) assert.deepEqual(tokens, generations[0]);
  await assertGreedy(t, native, prompt, generations[0]);
});

test("a split model gives the same text as the whole one", async (t) => {
  const lab = new Lab(t);
  const model = [
    trainedModel("SmolLM2-135M-Instruct-Q8_0.gguf"),
    trainedModel("split/SmolLM2-135M-Instruct-Q8_0-00001-of-00003.gguf"),
  ];
  await lab.run(campaign({ model }, { runs: 1 }));
  const [one, other] = await lab.json("runs");
  assert.ok(one.text.length > 8);
  assert.equal(one.text, other.text);
  assert.equal(one.bits_per_weight, other.bits_per_weight);
  assert.notEqual(one.model_sha256, other.model_sha256);
});
