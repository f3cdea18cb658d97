// What contributors vary: an engine's options, and browsers that an agent's owner names.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, assertMeasured, campaign, Lab, lavapipeLab } from "./support/lab.ts";

const model = "synthetic:tiny/Q8_0";

test("llama.cpp's options take effect, in a browser and on the host", async (t) => {
  const lab = new Lab(t);
  const matrix = {
    model,
    engine: ["llama.cpp", "native"],
    "options.flash_attn": ["on", "off"],
    "options.cache_type_v": "q8_0",
    "options.ubatch_size": 4,
  };
  const rows = await lab.run(campaign(matrix, { consistency: true, consistency_tokens: 8 }));
  assert.equal(rows.length, 4);
  for (const row of rows) {
    if (row.arm.endsWith("off")) {
      assertFailed(row, "unknown", /quantized V cache requires flash_attn/);
      continue;
    }
    assertMeasured(row);
    assert.equal(row.engine_options, "cache_type_v=q8_0,flash_attn=on,ubatch_size=4");
    assert.equal(row.flash_attention, "on");
    assert.ok(row.agreement_rate > 0.8);
  }
  const file = campaign({ ...matrix, engine: "wllama" });
  await lab.refuses(2, /wllama has no option `cache_type_v`/, "plan", lab.write("w.toml", file));
});

test("bench takes llama-bench's flags for them", async (t) => {
  const lab = new Lab(t);
  const flags = "--backend cpu -r 1 -p 8 -n 4 -fa 0,1 -b 4 --set consistency=false".split(" ");
  const rows = await lab.json("bench", model, ...flags);
  assert.deepEqual(rows.map((row) => [row.engine_options, row.flash_attention]).sort(), [
    ["batch_size=4,flash_attn=off", "off"],
    ["batch_size=4,flash_attn=on", "on"],
  ]);
});

test("n_gpu_layers leaves the other layers on the CPU", async (t) => {
  const lab = lavapipeLab(t);
  const matrix = { model, browser: "firefox", backend: "webgpu", "options.n_gpu_layers": 2 };
  await lab.run(campaign(matrix, { tokens: 2, runs: 1, allow_software_gpu: true }));
  const [record] = await lab.json("runs");
  assert.equal(record.gpu_layers, 2);
  assert.ok(record.flags.includes("partial_offload"));
});

test("a named browser is an arm, and starts with its flags", async (t) => {
  const flag = "--user-agent=A named one";
  const lab = new Lab(t, { PADDOCK_BROWSER_CHROMIUM_MINE_FLAGS: `"${flag}"` });
  await lab.run(campaign({ model, browser: ["chromium", "Chromium_Mine", "chrome-other"] }));
  const records = (await lab.json("runs")).filter(({ run }) => run === 1);
  const [usual, mine] = ["chromium", "chromium-mine"].map((name) =>
    records.find(({ browser }) => browser === name),
  );
  assert.deepEqual([usual.browser_flags, mine.browser_flags], [undefined, flag]);
  assert.equal((await lab.report(mine)).environment.user_agent, "A named one");
  assert.match((await lab.report(usual)).environment.user_agent, /Chrome/);
  assert.match((await lab.paddock("results")).stdout, /chrome-other.*not run/);
});
