// How large a cache LiteRT-LM is asked for. Each token attends over all of it, used or not, so one
// that is larger than other engines' would be unfair to it.

import type { Graph } from "../../formats/litertlm-file.ts";

/** llama.cpp rounds its context up in the same way. */
const STEP_TOKENS = 256;

/** It can't count tokens beforehand. This is more than ordinary text has. */
function generousTokenCount(text: string): number {
  const words = text.match(/ ?[A-Za-z]+/g) ?? [];
  const otherBytes = new TextEncoder().encode(text).length - words.join("").length;
  return words.reduce((sum, { length }) => sum + Math.ceil(length / 6), otherBytes);
}

function paddedTo(batches: number[], tokens: number): number {
  if (batches.length === 0) return tokens;
  const rest = tokens % Math.max(...batches);
  return tokens - rest + Math.min(...batches.filter((size) => size >= rest));
}

/** A converter marks a size that LiteRT-LM may lower by making it a prime over 10. */
function isAdjustable(size: number): boolean {
  for (let factor = 2; factor * factor <= size; factor++) if (size % factor === 0) return false;
  return size > 10;
}

/** `chosen` is the arm's own figure, if it has one. */
export function contextFor(graph: Graph, prompt: string, outputTokens: number, chosen?: number) {
  const { cacheTokens, prefillBatches } = graph;
  const isFixed = cacheTokens > 0 && !isAdjustable(cacheTokens);
  const most = isFixed ? cacheTokens : (cacheTokens || Number.POSITIVE_INFINITY) - 1;
  if (chosen !== undefined && (isFixed ? chosen !== most : chosen > most)) {
    const holds = `${isFixed ? "exactly" : "at most"} ${most} tokens`;
    throw new Error(`max_num_tokens is ${chosen}, and the model's cache holds ${holds}`);
  }
  if (isFixed) return cacheTokens;
  const promptTokens = generousTokenCount(prompt);
  const batches = prefillBatches.filter((size) => !isAdjustable(size));
  const needed = Math.max(promptTokens + outputTokens, paddedTo(batches, promptTokens));
  return chosen ?? Math.min(Math.ceil(needed / STEP_TOKENS) * STEP_TOKENS, most);
}
