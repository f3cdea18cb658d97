// wllama, and the tuned CPU build, against Paddock's portable one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startDeadEndProxy } from "./support/dead-end-proxy.ts";
import {
  assertFailed,
  assertMeasured,
  campaign,
  Lab,
  lavapipeLab,
  trainedModel,
} from "./support/lab.ts";
import { start } from "./support/processes.ts";

const TOKENS = 8;
const tiny = "synthetic:tiny/Q8_0";

test("wllama does the same work as Paddock's engine, and asks no other host", async (t) => {
  const proxy = await startDeadEndProxy(t);
  const lab = new Lab(t, proxy.env);
  const model = trainedModel("SmolLM2-135M-Instruct-Q8_0.gguf");
  const arm = (engine, variant, threads) =>
    `[[arm]]\nname = "${engine}/${variant}"\nmodel = ${JSON.stringify(model)}\nbrowser = "chromium"
backend = "cpu"\nengine = "${engine}"\nvariant = "${variant}"\nthreads = ${threads}\n`;
  const rows = await lab.run(
    campaign({ model, variant: "jspi" }, { tokens: TOKENS }) +
      arm("llama.cpp", "auto", 2) +
      arm("wllama", "auto", 2),
  );
  rows.forEach(assertMeasured);
  const warm = (await lab.json("runs")).filter(({ run }) => run === 2);
  const find = (engine, variant) =>
    warm.find((run) => run.engine === engine && run.buildType === variant);
  const [portable, tuned, wllama] = [
    find("llama.cpp", "jspi"),
    find("llama.cpp", "simd"),
    find("wllama", "jspi"),
  ];

  assert.match(portable.text, /\w+ \w+/);
  for (const run of [tuned, wllama]) {
    assert.deepEqual([run.n_p_eval, run.n_eval, run.threads], [portable.n_p_eval, TOKENS - 1, 2]);
    assert.ok(!run.flags.includes("token_mismatch"));
  }
  // It has the portable kernels too.
  assert.equal(wllama.text, portable.text);
  assert.match(tuned.text, /\b(tides?|ocean|water|sea|beach|imagine)\b/i);
  assert.match(wllama.engine_version, /^\d+\.\d+\.\d+\+llama\.cpp-b\d+/);
  assert.ok(wllama.flags.includes("wrapper"));
  assert.ok(wllama.ttft_ms > 0 && wllama.inter_token_p50_ms > 0 && wllama.load_ms > 0);
  assert.equal(wllama.peak_memory_bytes, undefined);

  await t.test("nor in its Asyncify build, which it would take from a CDN", async () => {
    const matrix = { model: tiny, engine: ["llama.cpp", "wllama"], variant: "asyncify" };
    // This prompt brings its own BOS, as many chat templates do.
    (await lab.run(campaign(matrix).replace("Explain", "<s>Explain"))).forEach(assertMeasured);
    const runs = await lab.json("runs");
    assert.ok(
      runs.every((run) => run.buildType === "asyncify" && run.n_p_eval === runs[0].n_p_eval),
    );
    assert.ok(runs.every((run) => run.text === runs[0].text));
    assert.deepEqual(proxy.asked, []);
  });

  await t.test("and the proxy would have noticed", async () => {
    const [program, ...flags] = (await lab.report(wllama)).browser.arguments;
    const own = [`--user-data-dir=${lab.folder}/profile`, "--dump-dom", "http://cdn.invalid/"];
    await start(t, program, [...flags, ...own], { env: lab.env }).ended;
    assert.ok(proxy.asked.some((url) => url.includes("cdn.invalid")));
  });
});

test("wllama's crash on a token that is not UTF-8 is called that", async (t) => {
  const matrix = { model: tiny, engine: "wllama" };
  const [row] = await new Lab(t).run(campaign(matrix, { prompt: "Hi", tokens: 16 }));
  assertFailed(row, "wasm_trap", /invalid UTF-8/);
});

test("wllama's use of WebGPU is proved, and what it can't do is said", async (t) => {
  const lab = lavapipeLab(t);
  const matrix = { model: tiny, engine: "wllama", browser: "firefox", backend: "webgpu" };
  const [row] = await lab.run(campaign(matrix, { tokens: 2, allow_software_gpu: true }));
  assertMeasured(row);
  assert.ok(row.flags.includes("consistency_unavailable"));
  assert.equal(row.failures, 0);
  for (const run of await lab.json("runs")) {
    assert.equal(run.gpu_layers, 3);
    assert.ok(run.gpu_submissions > 0);
  }

  const ids = campaign({ model: tiny, engine: "wllama" }).replace(
    /prompt = .*/,
    "prompt_tokens = 8",
  );
  await lab.refuses(2, /ids\.toml:\d+.*takes no token ids/, "run", lab.write("ids.toml", ids));
});
