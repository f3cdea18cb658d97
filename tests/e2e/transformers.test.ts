// Transformers.js, beside Paddock's own engine and against Python's onnxruntime.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { startDeadEndProxy } from "./support/dead-end-proxy.ts";
import {
  assertMeasured,
  campaign,
  fixture,
  Lab,
  lavapipeLab,
  trainedModel,
  warm,
} from "./support/lab.ts";

const onnx = (path) => fixture("PADDOCK_TEST_ONNX", path);
const smol = onnx("SmolLM2-135M-Instruct/onnx/model_q4.onnx");
const tiny = { model: onnx("tiny/onnx/model.onnx"), engine: "transformers.js" };
const NEAR_TIE = 0.1;

/** `prompt` is all that came before the run's tokens. */
function assertPythonAgrees(graph, prompt, tokens) {
  const script = join(import.meta.dirname, "support/onnx_greedy.py");
  const words = [script, graph, JSON.stringify(prompt), JSON.stringify(tokens)];
  const margins = JSON.parse(execFileSync(onnx("python/bin/python"), words, { encoding: "utf8" }));
  assert.ok(Math.max(...margins) < NEAR_TIE, `${margins}`);
}

test("one name gives each engine its own format of a model", async (t) => {
  const proxy = await startDeadEndProxy(t);
  const lab = new Lab(t, proxy.env);
  const matrix = { engine: ["llama.cpp", "transformers.js"], threads: 2 };
  // Two threads may stall on a computer that runs other tests, and such a run does not count.
  const text = campaign(matrix, { tokens: 12, runs: 3 });
  const rows = await lab.run(`${text}[[model]]\nname = "smol"
gguf = ${JSON.stringify(trainedModel("SmolLM2-135M-Instruct-Q4_0.gguf"))}
onnx = ${JSON.stringify(smol)}`);
  rows.forEach(assertMeasured);
  const runs = warm(await lab.json("runs"));
  const [ours, theirs] = matrix.engine.map((name) => runs.find(({ engine }) => engine === name));
  const reports = await Promise.all([ours, theirs].map((run) => lab.report(run)));

  await t.test("it writes sense, which is what Python's onnxruntime would", () => {
    assert.match(theirs.text, /\b(tides?|ocean|water|sea|beach|imagine)\b/i);
    assertPythonAgrees(smol, reports[1].model.prompt_token_ids, reports[1].runs[1].token_ids);
    assert.deepEqual(proxy.asked, []);
  });

  await t.test("its quantization is read from its graph", () => {
    assert.deepEqual([theirs.model, theirs.format, theirs.quant], ["smol", "onnx", "INT4"]);
    assert.ok(Math.abs(theirs.bits_per_weight - 5) < 0.05, `${theirs.bits_per_weight}`);
  });

  await t.test("both get the same tokens, one clock and a figure of memory", async () => {
    assert.deepEqual(reports[0].model.prompt_token_ids, reports[1].model.prompt_token_ids);
    for (const run of [ours, theirs]) {
      const outside = (1e3 * run.n_eval) / (run.wallTimeMs - run.ttft_ms);
      assert.ok(Math.abs(run.decode_tok_s / outside - 1) < 0.001);
      assert.ok(run.flags.includes("outside_clock"));
      assert.equal(run.engine_decode_tok_s > 0, run === ours);
      assert.ok(run.browser_memory_bytes > run.model_bytes);
    }
    const [row] = warm(await lab.json("compare", "--baseline", "engine=llama.cpp"));
    assert.deepEqual([row.arm, row.baseline], ["transformers.js", "llama.cpp"]);
    assert.ok(row.ratio > 0 && !row.flags.includes("token_mismatch"));
  });
});

test("fixed tokens follow the depth, and decoding starts from the depth again", async (t) => {
  const lab = new Lab(t);
  const options = "-p 5 -n 8 -d 300 -r 1 --backend cpu".split(" ");
  (await lab.json("bench", tiny.model, ...options)).forEach(assertMeasured);
  const { model, runs } = await lab.report(warm(await lab.json("runs"))[0]);
  let state = 2;
  const depth = Array.from({ length: 300 }, () => {
    state = (state * 48271) % 2147483647;
    return state % 49152;
  });
  const [first, ...rest] = runs[1].token_ids;
  assertPythonAgrees(tiny.model, [...depth, ...model.prompt_token_ids], [first]);
  assertPythonAgrees(tiny.model, [...depth, first], rest);
});

test("on Chromium's software WebGPU, its work is proved and its output is checked", async (t) => {
  const lab = lavapipeLab(t);
  const options = { tokens: 3, allow_software_gpu: true, consistency: true, consistency_tokens: 4 };
  const [row] = await lab.run(campaign({ ...tiny, backend: "webgpu" }, options));
  assertMeasured(row);
  assert.deepEqual([row.agreement_rate, row.cpu_operations, row.failures], [1, "none", 0]);
  assert.ok((await lab.json("runs")).every((run) => run.gpu_submissions > 0));
});
