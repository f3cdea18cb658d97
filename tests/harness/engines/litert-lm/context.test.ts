import assert from "node:assert/strict";
import { test } from "node:test";
import { contextFor } from "../../../../harness/src/engines/litert-lm/context.ts";

const graph = (cacheTokens: number, ...prefillBatches: number[]) => ({
  layers: 1,
  cacheTokens,
  prefillBatches,
});

test("a cache that can be made smaller fits the workload and its padding", () => {
  assert.equal(contextFor(graph(4099, 64, 1024), "Hello there", 129), 256);
  assert.equal(contextFor(graph(4099, 64), " word".repeat(300), 129), 512);
  assert.equal(contextFor(graph(4099, 64), "こ".repeat(300), 129), 1280);
  assert.equal(contextFor(graph(4099, 1024), "Hello there", 129), 1024);
  // LiteRT-LM would take the prime itself for a smaller cache, and not say so.
  assert.equal(contextFor(graph(1031, 64), "Hi", 5000), 1030);
});

test("the arm's own figure is taken only where the cache can have that size", () => {
  assert.equal(contextFor(graph(4099, 64), "Hi", 129, 200), 200);
  assert.equal(contextFor(graph(4096, 64), "Hi", 129), 4096);
  assert.throws(() => contextFor(graph(4096, 64), "Hi", 129, 200), /exactly 4096/);
  assert.throws(() => contextFor(graph(4099, 64), "Hi", 129, 8192), /at most 4098/);
});
