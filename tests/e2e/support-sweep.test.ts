import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertMeasured, campaign, Lab } from "./support/lab.ts";

test("a sweep goes from the smallest model up, through more than the agent may keep", async (t) => {
  const room = 12e6;
  const lab = new Lab(t, { PADDOCK_CACHE_SIZE: `${room / 1e6}MB` });
  const quants = ["Q2_K", "Q4_0", "Q6_K", "Q8_0", "F16", "F32"];
  const model = quants.map((quant) => `synthetic:tiny/${quant}`).toReversed();
  await lab.run(campaign({ model, variant: "jspi" }, { mode: "support", runs: 1, tokens: 2 }));

  const records = await lab.json("runs");
  assert.deepEqual(
    records.map(({ quant }) => quant),
    quants,
  );
  for (const record of records) {
    assertMeasured(record);
    assert.ok(record.flags.includes("support_only"));
  }
  const folder = join(lab.data, "agent/artifacts");
  const kept = readdirSync(folder).reduce(
    (sum, name) => sum + statSync(join(folder, name)).size,
    0,
  );
  assert.ok(kept <= room, `the agent keeps ${kept} bytes`);
  assert.ok(!readdirSync(folder).includes(records[0].model_sha256));
});
