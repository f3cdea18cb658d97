import assert from "node:assert/strict";
import { test } from "node:test";
import { Kind } from "../../../../harness/src/base/failure.ts";
import { inspectOffload } from "../../../../harness/src/engines/wllama/offload.ts";
import { assertFails } from "../../support.ts";

const TIED = { "token_embd.weight": 30, "blk.0.ffn_up.weight": 8, "blk.1.ffn_up.weight": 8 };
const UNTIED = { ...TIED, "output.weight": 40 };

/** All sizes are in MiB. */
function gpuLayers(sizes: Record<string, number>, cpu: number, gpu?: number): number {
  const tensors = Object.entries(sizes).map(([name, size]) => ({
    name,
    entry: new Uint8Array(),
    start: 0,
    end: size * 2 ** 20,
  }));
  const log = [
    "load_tensors: offloaded 3/3 layers to GPU",
    `load_tensors:          CPU model buffer size =    ${cpu}.00 MiB`,
    gpu ? `load_tensors:       WebGPU model buffer size =    ${gpu}.00 MiB` : "",
  ];
  return inspectOffload(log, tensors, 2).gpuLayers;
}

test("layers are counted by where the weights are, whatever llama.cpp claims", () => {
  assert.equal(gpuLayers(TIED, 30, 46), 3);
  assert.equal(gpuLayers(TIED, 30, 16), 2);
  assert.equal(gpuLayers(TIED, 46), 0);
  assert.equal(gpuLayers(UNTIED, 30, 56), 3);
  assert.equal(gpuLayers(UNTIED, 70, 16), 2);
});

test("weights that can't be placed give no figure", async () => {
  await assertFails(() => gpuLayers(UNTIED, 38, 48), Kind.NO_USABLE_GPU, /left 8 MB/);
});
