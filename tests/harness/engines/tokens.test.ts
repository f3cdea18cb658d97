import assert from "node:assert/strict";
import { test } from "node:test";
import { choiceIn, fixedTokens } from "../../../harness/src/engines/tokens.ts";

test("fixed tokens are std::minstd_rand's, by the C++ standard's own check", () => {
  assert.equal(fixedTokens(10_000, 1, 2 ** 31).at(-1), 399268537);
  assert.deepEqual(fixedTokens(2, 1, 1000, 7), [7, 794]);
});

test("a choice passes over tokens that are ruled out, but not over broken arithmetic", () => {
  const choice = choiceIn(Float32Array.of(1, -Infinity, 3), 0);
  assert.deepEqual(choice, { top: 2, margin: 2, deviation: 1 });
  assert.throws(() => choiceIn(Float32Array.of(1, Number.NaN), 0), /not finite/);
});
