import assert from "node:assert/strict";
import { test } from "node:test";
import type { Engine } from "../../../harness/src/adapter-api.ts";
import { scorePosition } from "../../../harness/src/job/divergence.ts";
import { scoreQuality } from "../../../harness/src/job/quality.ts";

// The rest's probabilities are in quarters, so four draws stand for it exactly.
const EXPECTED = [0.5, 0.3, 0.1, 0.05, 0.05];
const candidates = (tokens: number[]) =>
  tokens.map((token) => ({ token, log: Math.log(EXPECTED[token] ?? 0) }));
const score = (logits: number[]) =>
  scorePosition(Float32Array.from(logits), candidates([0, 1]), candidates([2, 2, 3, 4]));

test("the divergence is that over all tokens, whatever is added to the logits", () => {
  const given = [0.2, 0.4, 0.05, 0.3, 0.05];
  const exact = EXPECTED.reduce((sum, p, token) => sum + p * Math.log(p / (given[token] ?? 0)), 0);
  const { divergence, sameTop } = score(given.map((q) => Math.log(q) + 7));
  assert.ok(Math.abs(divergence - exact) < 1e-6);
  assert.equal(sameTop, false);
  assert.ok(score(EXPECTED.map(Math.log)).divergence < 1e-6);
  assert.equal(score(EXPECTED.map(Math.log)).sameTop, true);
});

test("a token that is ruled out costs much, and logits that are no numbers give no figure", () => {
  const { divergence } = score([0, -Infinity, 0, 0, 0]);
  assert.ok(divergence > 20 && Number.isFinite(divergence));
  assert.throws(() => score([0, Number.NaN, 0, 0, 0]), /not finite/);
  assert.throws(() => score([0, 0, 0]), /larger vocabulary/);
});

test("an adapter that shows other logits than those of the fed tokens is told", async () => {
  const reference = {
    tokenIds: [0, 1, 2, 3],
    likeliest: 1,
    drawn: 1,
    candidateIds: [0, 1],
    logProbabilities: [-0.1, -3],
  };
  const showing = (calls: number) =>
    ({
      logits: async (context, fed, see) => {
        assert.deepEqual([context, fed], [[0, 1], [2]]);
        for (let call = 0; call < calls; call++) see(Float32Array.of(1, 0));
      },
    }) as Engine;
  assert.deepEqual((await scoreQuality(showing(1), reference, 4)).sameTop, [true]);
  await assert.rejects(scoreQuality(showing(2), reference, 4), /2 times for 1 tokens/);
});
