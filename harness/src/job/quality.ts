// The two jobs of a quality check. QualityTask, in page.proto, says how the texts are read.

import type { QualityReference } from "../../gen/paddock/v1/page_pb.js";
import type { Engine } from "../adapter-api.ts";
import { scorePosition } from "./divergence.ts";

export type Reference = Omit<QualityReference, "$typeName">;

/** Only Paddock's own engine is a reference. */
export interface ReferenceEngine extends Engine {
  makeQualityReference(text: string, chunks: number, chunkTokens: number): Promise<Reference>;
}

export async function scoreQuality(engine: Engine, reference: Reference, chunkTokens: number) {
  const { tokenIds, likeliest, drawn, candidateIds, logProbabilities } = reference;
  const divergences: number[] = [];
  const sameTop: boolean[] = [];
  const score = (logits: Float32Array) => {
    if (!(logits instanceof Float32Array)) throw new Error("logits() must give a Float32Array");
    const first = divergences.length * (likeliest + drawn);
    const candidates = candidateIds
      .slice(first, first + likeliest + drawn)
      .map((token, at) => ({ token, log: logProbabilities[first + at] ?? Number.NaN }));
    const scored = scorePosition(
      logits,
      candidates.slice(0, likeliest),
      candidates.slice(likeliest),
    );
    divergences.push(scored.divergence);
    sameTop.push(scored.sameTop);
  };

  for (let start = 0; start < tokenIds.length; start += chunkTokens) {
    const half = start + Math.floor(chunkTokens / 2);
    const fed = tokenIds.slice(half, start + chunkTokens - 1);
    const faults: unknown[] = [];
    let calls = 0;
    await engine.logits?.(tokenIds.slice(start, half), fed, (logits) => {
      // An error must not pass through the engine's wasm.
      try {
        if (++calls <= fed.length) score(logits);
      } catch (error) {
        faults.push(error);
      }
    });
    if (faults.length > 0) throw faults[0];
    if (calls !== fed.length) {
      throw new Error(`logits() called see() ${calls} times for ${fed.length} tokens`);
    }
  }
  return { divergences, sameTop };
}
