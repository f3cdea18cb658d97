import assert from "node:assert/strict";
import { test } from "node:test";
import { assertMeasured, campaign, Lab, warm } from "./support/lab.ts";

test("a workload with a duration gives speed and memory over time", async (t) => {
  const lab = new Lab(t);
  const matrix = { model: "synthetic:tiny/Q8_0", engine: ["llama.cpp", "native"] };
  const rows = await lab.run(`${campaign(matrix, { tokens: 32 })}duration = "3s"\n`);
  assert.equal(rows.length, 2);
  for (const row of rows) {
    assertMeasured(row);
    assert.ok(row.sustained_ratio > 0);
    assert.ok(20 * row.sustained_step_s >= 3);
    assert.equal(row.sustained_decode_tok_s.filter((rate) => rate > 0).length, 20);
    assert.equal(row.sustained_memory_bytes.filter((bytes) => bytes > 1e6).length, 20);
  }
  assert.match((await lab.paddock("results")).stdout, /native +decode tok\/s( +[\d.]+){5} +\d s/);

  for (const run of warm(await lab.json("runs"))) {
    const { runs, phases, load_samples } = await lab.report(run);
    assert.equal(runs.length, 2);
    assert.equal(phases.at(-1).phase, "PHASE_SUSTAIN");
    assert.ok(load_samples.length >= 2 && load_samples.length <= 41);
  }

  await t.test("they survive an export", async () => {
    const file = lab.write("runs.csv", (await lab.paddock("runs", "--format", "csv")).stdout);
    const other = new Lab(t);
    await other.paddock("import", file);
    const curves = (row) => Object.entries(row).filter(([key]) => key.startsWith("sustained_"));
    assert.deepEqual(warm(await other.json("results")).map(curves), rows.map(curves));
  });
});
