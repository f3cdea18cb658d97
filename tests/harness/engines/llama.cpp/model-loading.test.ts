import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import type { Seen } from "./load-stamped-model.ts";
import type { Stretch } from "./recording-webgpu.ts";
import { EMBEDDINGS, GPU_TENSORS } from "./stamped-model.ts";

const MIB = 2 ** 20;

function load(variant: string, layout: string): Seen {
  const program = join(import.meta.dirname, "load-stamped-model.ts");
  const flags = ["--experimental-wasm-jspi", program, variant, layout];
  const output = execFileSync(process.execPath, flags, { stdio: "pipe", timeout: 300_000 });
  return JSON.parse(output.toString());
}

/** Stretches in the model's order, cut wherever a tensor ends. */
function byTensor(stretches: Stretch[]): Stretch[] {
  return stretches
    .flatMap(({ start, end }) => {
      const cuts = GPU_TENSORS.map((tensor) => tensor.end).filter((at) => start < at && at < end);
      return [start, ...cuts].map((from, index) => ({ start: from, end: cuts[index] ?? end }));
    })
    .sort((one, other) => one.start - other.start);
}

for (const [variant, layout] of [
  ["jspi", "whole"],
  ["asyncify", "split"],
] as const) {
  test(`the ${variant} engine streams a ${layout} model of over 4 GiB into the GPU`, () => {
    const seen = load(variant, layout);
    const modelBytes = GPU_TENSORS.at(-1)?.end ?? 0;
    assert.deepEqual(
      byTensor(seen.stretches),
      GPU_TENSORS.map(({ start, end }) => ({ start, end })),
      "each tensor arrives once, in one piece",
    );

    assert.ok(Math.abs(seen.cpuWeightBytes - EMBEDDINGS.end) < 1e5);
    assert.ok(seen.heapBytes < EMBEDDINGS.end + 256e6, `${seen.heapBytes} in the heap`);
    assert.ok(
      seen.peakBytesInTab < EMBEDDINGS.end + 128 * MIB,
      `${seen.peakBytesInTab} in the tab`,
    );
    assert.deepEqual(seen.storageUsed, []);
    assert.equal(seen.cacheableRequests, 0);

    assert.ok(seen.fetchedBytes < 1.01 * modelBytes, `${seen.fetchedBytes} bytes fetched`);
    assert.ok(seen.requests < modelBytes / (8 * MIB), `${seen.requests} requests`);
  });
}
