// Where wllama put a model's layers. llama.cpp logs every layer as offloaded even when the GPU
// can't take its type or size, so this goes by the sizes of the buffers that it logs.

import type { GraphFacts } from "../../adapter-api.ts";
import { JobFailure, Kind } from "../../base/failure.ts";
import type { GgufTensor } from "../../formats/gguf-header.ts";

const BUFFER_LINE = /(\S+) model buffer size = +([\d.]+) MiB/;
/** The log rounds to 0.01 MiB, and buffers pad their tensors. */
const SLACK_BYTES = 2 ** 14;

/** llama.cpp logs this once it has tried it on the backend. */
export function flashAttentionIn(log: string[]): GraphFacts {
  const choice = /Flash Attention (enabled|not supported)/.exec(log.join("\n"));
  return choice ? { flashAttention: choice[1] === "enabled" } : {};
}

/** `blocks` leaves out the output layer. Throws if some of them are not wholly on the GPU. */
export function inspectOffload(log: string[], tensors: GgufTensor[], blocks: number) {
  const held = { cpu: 0, gpu: 0 };
  for (const line of log) {
    const [, buffer, mebibytes] = BUFFER_LINE.exec(line) ?? [];
    if (buffer) held[buffer.startsWith("CPU") ? "cpu" : "gpu"] += Number(mebibytes) * 2 ** 20;
  }
  const facts = { layers: blocks + 1, ...(held.cpu > 0 && { cpuWeightBytes: held.cpu }) };
  if (held.gpu === 0) return { ...facts, gpuLayers: 0 };

  const bytesOf = (names: RegExp) =>
    tensors.reduce((sum, { name, start, end }) => sum + (names.test(name) ? end - start : 0), 0);
  const ownOutput = bytesOf(/^output\.weight$/);
  // The input layer always stays on the CPU.
  const strayBytes = held.cpu - bytesOf(/^(?!blk\.|output)/);
  if (strayBytes < SLACK_BYTES) {
    // Tied embeddings get a second copy as the output layer, if that is on the GPU.
    const copied = held.cpu + held.gpu - bytesOf(/^/) > bytesOf(/^token_embd\.weight$/) / 2;
    return { ...facts, gpuLayers: blocks + (ownOutput > 0 || copied ? 1 : 0) };
  }
  if (Math.abs(strayBytes - ownOutput) < SLACK_BYTES) return { ...facts, gpuLayers: blocks };
  const message = `wllama left ${Math.round(strayBytes / 1e6)} MB of the layers' weights on the CPU, and doesn't say whether any layer is on the GPU`;
  throw new JobFailure(Kind.NO_USABLE_GPU, message);
}
