// How far an engine's logits are from a reference's. docs/reference/quality.md derives it, and
// wasm/engine/quality.cc does the same where there is no page.

/** The logarithm of a probability that is as good as none. Some models rule tokens out. */
const LEAST_LOG = -80;

export interface Candidate {
  token: number;
  /** Of the reference's probability. */
  log: number;
}

/** `likeliest` are best first, and `drawn` come from all other tokens by their probabilities. */
export function scorePosition(logits: Float32Array, likeliest: Candidate[], drawn: Candidate[]) {
  if ([...likeliest, ...drawn].some(({ token }) => token >= logits.length)) {
    throw new Error("the reference has a larger vocabulary than the model");
  }
  const best = logits.reduce((one, other) => Math.max(one, other));
  const weights = Float64Array.from(logits).map((logit) => Math.exp(logit - best));
  const sum = weights.reduce((one, other) => one + other);
  if (!Number.isFinite(sum)) throw new Error("the model's logits are not finite numbers");
  const logOf = (token: number) =>
    Math.max((logits[token] ?? Number.NaN) - best - Math.log(sum), LEAST_LOG);

  let divergence = 0;
  let expectedRest = 1;
  for (const { token, log } of likeliest) {
    divergence += Math.exp(log) * (log - logOf(token));
    expectedRest -= Math.exp(log);
    weights[token] = 0;
  }
  if (expectedRest > 0) {
    const rest = Math.max(weights.reduce((one, other) => one + other) / sum, Math.exp(LEAST_LOG));
    const logOfRests = Math.log(expectedRest / rest);
    const withinRest = drawn
      .map(({ token, log }) => logOf(token) - log + logOfRests)
      .reduce((total, logRatio) => total + Math.expm1(logRatio) - logRatio, 0);
    divergence += expectedRest * (logOfRests + withinRest / drawn.length);
  }
  const sameTop = logits.indexOf(best) === likeliest[0]?.token;
  return { divergence: Math.max(divergence, 0), sameTop };
}
