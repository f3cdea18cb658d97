import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { assertMeasured, campaign, fixture, Lab, lavapipeLab } from "./support/lab.ts";
import { divergence, readLogits } from "./support/logits/read-logits.ts";

const model = "synthetic:tiny/Q4_K";
const engine = "llama.cpp-tuned";

test("the tuned engine's logits are the stock engine's, on every kind of kernel", async (t) => {
  // Between them, these have every type that it has kernels for. 800 tokens are past the window, and
  // enough for a token's attention to be split. A few tokens go through the kernels for one.
  const depths = {
    "window-F16": 800,
    "window-Q4_K_M": 70,
    "experts-Q8_0": 70,
    "biases-Q4_0": 800,
    "biases-Q5_0": 9,
    "biases-Q5_K_M": 5,
  };
  const builds = [
    { bundle: "llama.cpp/jspi" },
    { bundle: `${engine}/jspi`, onGpu: true },
    { bundle: `${engine}/simd`, threads: 2 },
    { bundle: `${engine}/relaxed` },
  ];
  const tasks = Object.entries(depths).flatMap(([name, depth]) => {
    const model = fixture("PADDOCK_TEST_SHAPES", `${name}.gguf`);
    const text = Array.from({ length: depth + 9 }, (_, at) => (at * at) % 97).join("");
    return builds.map((build) => ({ ...build, name, model, text, depth, positions: 5 }));
  });
  const logits = await readLogits("firefox", tasks, { env: lavapipeLab(t).env });

  for (const [index, { name, bundle }] of tasks.entries()) {
    const reference = logits[index - (index % builds.length)];
    const divergences = logits[index].map((row, at) => divergence(reference[at], row));
    // The reference rounds its activations to 8 bits, unless the weights are floats. That may send
    // one position to another expert.
    const secondWorst = divergences.toSorted((one, other) => one - other).at(-2);
    const limit = name.endsWith("F16") ? 1e-4 : 5e-3;
    assert.ok(secondWorst < limit, `${bundle} with ${name}: ${divergences}`);
  }
});

test("in Firefox it waits once for a token, and its row can't be taken for the stock one", async (t) => {
  const lab = lavapipeLab(t);
  const matrix = { model, engine: ["llama.cpp", engine], browser: "firefox", backend: "webgpu" };
  await lab.run(campaign(matrix, { tokens: 4, runs: 1, allow_software_gpu: true }));
  const [stock, tuned] = (await lab.json("runs")).toSorted((one, other) =>
    one.engine.localeCompare(other.engine),
  );
  assert.match(stock.engine_version, /^v[\d.]+$/);
  assert.match(tuned.engine_version, /^v[\d.]+-tuned\+[0-9a-f]{8}$/);
  assert.equal(tuned.engine, engine);
  assert.equal(tuned.text, stock.text);
  assert.equal(tuned.gpu_waits, 4);
  assert.deepEqual(
    [stock, tuned].map(({ flags }) => flags.includes("wait_bound")),
    [true, false],
  );
  await lab.refuses(2, /own names/, "engines", "add", engine, "--dir", lab.folder);
});

test("it takes relaxed SIMD in Chromium, and does without in WebKit", async (t) => {
  const lab = new Lab(t);
  const script = '#!/bin/sh\nJSC_useSharedArrayBuffer=1 exec WebKitWebDriver "$@"\n';
  lab.env.PADDOCK_WEBKIT = lab.write("driver", script);
  chmodSync(lab.env.PADDOCK_WEBKIT, 0o755);
  const matrix = { model, engine, browser: ["chromium", "webkit"] };
  const rows = await lab.run(campaign(matrix, { consistency: true, consistency_tokens: 16 }));
  const builds = Object.fromEntries(rows.map((row) => [row.browser, row.buildType]));
  assert.deepEqual(builds, { chromium: "relaxed", webkit: "simd" });
  for (const row of rows) {
    assertMeasured(row);
    assert.ok(row.agreement_rate >= 0.8, JSON.stringify(row));
  }
});
