// LiteRT-LM, beside Paddock's own engine.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { startDeadEndProxy } from "./support/dead-end-proxy.ts";
import { startHub } from "./support/hub.ts";
import {
  assertFailed,
  assertMeasured,
  campaign,
  fixture,
  Lab,
  lavapipeLab,
  trainedModel,
  warm,
} from "./support/lab.ts";

const smol = fixture("PADDOCK_TEST_LITERTLM", "SmolLM2-135M-Instruct.litertlm");
const tiny = { model: fixture("PADDOCK_TEST_LITERTLM", "tiny.litertlm"), engine: "litert-lm" };
const TOKENS = 12;

test("it does the same work as Paddock's engine, on a model of the same name", async (t) => {
  const proxy = await startDeadEndProxy(t);
  const lab = new Lab(t, proxy.env);
  const matrix = { engine: ["llama.cpp", "litert-lm"], variant: "jspi" };
  const options = { prompt: "Say hi.", tokens: TOKENS, consistency: true, consistency_tokens: 24 };
  const rows = await lab.run(`${campaign(matrix, options)}[[model]]\nname = "smol"
gguf = ${JSON.stringify(trainedModel("SmolLM2-135M-Instruct-Q8_0.gguf"))}
litertlm = ${JSON.stringify(smol)}`);
  rows.forEach(assertMeasured);
  const runs = warm(await lab.json("runs"));
  const [ours, theirs] = matrix.engine.map((name) => runs.find(({ engine }) => engine === name));

  await t.test("it writes sense, goes on past the end of text, and asks no other host", () => {
    assert.match(theirs.text, /^(Hello|Hi)\b.*<\|im_end\|>\s+\S/s);
    assert.deepEqual([theirs.n_p_eval, theirs.n_eval], [ours.n_p_eval, TOKENS - 1]);
    assert.deepEqual(proxy.asked, []);
  });

  await t.test("the built-in engine checks its text with the GGUF", () => {
    assert.ok(
      theirs.agreement_rate > 0.75 && theirs.wrong_token_rate === 0,
      JSON.stringify(theirs),
    );
    assert.ok(!theirs.flags.includes("consistency_unavailable"));
  });

  await t.test("its quantization is read from its tensors", () => {
    assert.deepEqual([theirs.model, theirs.format, theirs.quant], ["smol", "litertlm", "INT8"]);
    assert.ok(Math.abs(theirs.bits_per_weight - 8.15) < 0.01, `${theirs.bits_per_weight}`);
  });

  await t.test("it is timed from outside, and what it can't give is absent", async () => {
    const [, run] = (await lab.report(theirs)).runs;
    assert.ok(theirs.flags.includes("outside_clock") && theirs.engine_decode_tok_s > 0);
    assert.equal(run.token_times_ms.length, TOKENS);
    // If its stream were no longer a step late, the last token would seem to take no time.
    assert.ok(run.token_times_ms.at(-1) - run.token_times_ms.at(-2) > 1);
    assert.deepEqual([theirs.peak_memory_bytes, run.token_ids], [undefined, undefined]);
    assert.ok(theirs.browser_memory_bytes > theirs.model_bytes);
  });
});

test("a run that fills the model's cache fails, and does not pass for a full one", async (t) => {
  const [row] = await new Lab(t).run(
    `${campaign({ ...tiny, model: smol }, { tokens: 64 })}[matrix.options]\nmax_num_tokens = 64`,
  );
  assertFailed(row, "unknown", /stopped after \d+ of 65 tokens.*context of 64/);
});

test("a file that is cut short is refused before any job", async (t) => {
  const lab = new Lab(t);
  const cut = lab.write("cut.litertlm", readFileSync(tiny.model).subarray(0, -1));
  const file = lab.write("cut.toml", campaign({ ...tiny, model: cut }));
  await lab.refuses(2, /cut\.litertlm is cut short/, "run", file);
});

test("from the hub, on Chromium's software WebGPU, its work is proved", async (t) => {
  const lab = lavapipeLab(t);
  lab.env.HF_ENDPOINT = (await startHub(t, { "tiny.litertlm": readFileSync(tiny.model) })).url;
  const matrix = { ...tiny, model: "hf:owner/repo/tiny.litertlm", backend: "webgpu" };
  const options = { tokens: 8, allow_software_gpu: true, fetch: "browser" };
  const [row] = await lab.run(campaign(matrix, options));
  assertMeasured(row);
  assert.deepEqual([row.quant, row.cpu_operations, row.failures], ["INT4", "none", 0]);
  assert.ok(row.gpu_share > 0, "it keeps several tokens in flight, and has no shares");
  for (const run of await lab.json("runs"))
    assert.ok(run.gpu_submissions > 0 && run.gpu_layers === 2);
  const { model } = await lab.report((await lab.json("runs"))[0]);
  assert.ok(Number(model.gpu_buffer_bytes) > row.model_bytes / 2, "its weights are not counted");
});
