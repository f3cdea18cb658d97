// What an adapter needs to do the same work as wasm/engine, and to judge it alike.

export const PROMPT_SEED = 1;
export const DEPTH_SEED = 2;

/** std::minstd_rand's numbers, which start with BOS where the model wants one. */
export function fixedTokens(count: number, seed: number, vocabulary: number, bos?: number) {
  let state = seed;
  return Array.from({ length: count }, (_, at) => {
    state = (state * 48271) % 2147483647;
    return at === 0 && bos !== undefined ? bos : state % vocabulary;
  });
}

/** What the logits would have chosen, and how far that is ahead of `fed`. */
export function choiceIn(logits: Float32Array, fed: number) {
  let [top, best, sum, squares, count] = [0, -Infinity, 0, 0, 0];
  logits.forEach((logit, token) => {
    if (logit > best) [top, best] = [token, logit];
    // Some models rule tokens out with minus infinity.
    if (logit === -Infinity) return;
    sum += logit;
    squares += logit * logit;
    count++;
  });
  const deviation = Math.sqrt(Math.max(squares / count - (sum / count) ** 2, 0));
  const margin = best - (logits[fed] ?? Number.NaN);
  if (!Number.isFinite(deviation + margin)) {
    throw new Error("the model's logits are not finite numbers");
  }
  return { top, margin, deviation };
}
