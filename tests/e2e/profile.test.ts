// Where a token's time goes: the shares in a row, and `paddock profile`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { campaign, lavapipeLab, warm } from "./support/lab.ts";
import { tiny } from "./support/served-lab.ts";
import { addToyEngine } from "./support/toy-gpu-engine.ts";

const named = (rows, phase, kind) =>
  new Map(rows.filter((it) => it.phase === phase && it.kind === kind).map((it) => [it.name, it]));

test("a row says what bounds it, and a profile says which kernel changed", async (t) => {
  const lab = lavapipeLab(t);
  await addToyEngine(lab, "idle", { rounds: 1, pageMs: 40 });
  await addToyEngine(lab, "busy", { rounds: 5_000_000, pageMs: 0 });
  const matrix = { model: tiny, engine: ["idle", "busy"], backend: "webgpu" };
  const [busy, idle] = await lab.run(
    campaign(matrix, { name: "toys", tokens: 10, allow_software_gpu: true }),
  );

  await t.test("the shares add up, and only the page's row is flagged", async () => {
    for (const row of [busy, idle]) {
      assert.ok(Math.abs(row.page_share + row.round_trip_share + row.gpu_share - 1) < 1e-9);
      assert.equal(row.flags.includes("host_bound"), row === idle, JSON.stringify(row));
    }
    assert.ok(idle.page_share > busy.page_share && busy.gpu_share > idle.gpu_share);
    assert.match((await lab.paddock("results")).stdout, /page\/trips\/GPU.* \d+\/\d+\/\d+%/s);
  });

  const before = await Promise.all([lab.json("runs"), lab.json("campaigns")]);
  const file = join(lab.folder, "trace.json");
  // The engine fails unless its split passes give the same sums.
  const rows = await lab.json("profile", "toys", "idle", " BUSY", "--trace", file);

  await t.test("kernels pair up by name, with the largest change first", () => {
    for (const phase of ["prefill", "decode"]) {
      const kernels = named(rows, phase, "kernel");
      const [first, ...rest] = kernels.keys();
      assert.equal(first, "churn");
      assert.match(rest.sort().join(), /^add "one",step [0-9a-f]{6}$/);
      for (const [name, row] of kernels) {
        const count = name.startsWith("add") ? 3 : 1;
        assert.deepEqual([row.baseline, row.baseline_count, row.count], ["idle", count, count]);
        assert.equal(row.change_ms, row.ms - row.baseline_ms);
      }
    }
    const calls = named(rows, "decode", "call");
    assert.equal(calls.get("GPUComputePassEncoder.dispatchWorkgroups").count, 4);
    assert.equal(calls.get("GPUCommandEncoder.beginComputePass").count, 1);
    assert.equal(named(rows, "decode", "wait").get("GPUBuffer.mapAsync").count, 1);
    assert.equal(named(rows, "decode", "part").size, 3);
  });

  await t.test("the trace has a process for each arm, and no slices that overlap", () => {
    const { traceEvents } = JSON.parse(readFileSync(file, "utf8"));
    const names = (what) =>
      traceEvents.filter(({ name }) => name === what).map(({ args }) => args.name);
    assert.deepEqual(names("process_name"), ["idle", "busy"]);
    assert.equal([...new Set(names("thread_name"))].join(), "Runs,Tokens,Page,Calls,Waits,GPU");
    const ends = new Map();
    for (const { tid, ts, dur } of traceEvents.filter(({ ph }) => ph === "X")) {
      assert.ok(dur >= 0 && ts + 1e-4 >= (ends.get(tid) ?? 0));
      ends.set(tid, ts + dur);
    }
    assert.equal(traceEvents.filter(({ name }) => name === "churn").length, 2 * 10);
  });

  await t.test("it is audited, and leaves the campaign as it was", async () => {
    assert.deepEqual(await Promise.all([lab.json("runs"), lab.json("campaigns")]), before);
    assert.deepEqual(warm(await lab.json("results")), [busy, idle]);
    assert.match((await lab.paddock("audit")).stdout, /campaign\.profile +1 +idle and busy on /);
  });

  await t.test("mistakes are told before any job", async () => {
    const profile = ["profile", "toys"];
    await lab.refuses(2, /no arm "fast"; it has idle, busy/, ...profile, "fast", "--trace", file);
    await lab.refuses(2, /can't write .*--trace/, ...profile, "idle", "--trace", join(file, "a"));
  });
});
