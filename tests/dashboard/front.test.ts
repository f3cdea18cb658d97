import assert from "node:assert/strict";
import { test } from "node:test";
import {
  beats,
  type Cost,
  costOfRate,
  exactly,
  victors,
} from "../../coordinator/dashboard/page/src/front.ts";

const arm = (rate: number, spread: number, value: number, reach = 0): [Cost, Cost] => [
  costOfRate(rate, spread),
  { value, low: value - reach, high: value + reach },
];

test("a clear gain in one thing beats, where the other is about the same", () => {
  assert.ok(beats(arm(100, 0.02, 0.0302, 0.003), arm(20, 0.02, 0.03, 0.003)));
  assert.ok(beats(arm(97, 0.01, 0.001), arm(100, 0.01, 0.03)));
  assert.ok(!beats(arm(90, 0.01, 0.001), arm(100, 0.01, 0.03)));
});

test("a gain within the noise, or of 5% or less, beats nothing", () => {
  assert.ok(!beats(arm(120, 0.1, 1), arm(100, 0.1, 1)));
  assert.ok(beats(arm(125, 0.1, 1), arm(100, 0.1, 1)));
  assert.ok(!beats(arm(104, 0, 1), arm(100, 0, 1)));
  assert.ok(!beats(arm(100, 0, 0.02, 0.01), arm(100, 0, 0.035, 0.01)));
  assert.ok(!beats(arm(1000, 1.5, 1), arm(100, 0, 1)));
});

test("a wide interval is no excuse for a worse figure", () => {
  assert.ok(!beats(arm(200, 0, 0.1, 0.09), arm(100, 0, 0.06, 0.01)));
});

test("a cost of 0 is beaten only by another of 0", () => {
  assert.ok(!beats(arm(200, 0, 1e-9), arm(100, 0, 0)));
  assert.ok(beats(arm(200, 0, 0), arm(100, 0, 0)));
  assert.ok(!beats(arm(100, 0, 0), arm(100, 0, 0)));
});

test("the victor that is named is an unbeaten one", () => {
  const costs = new Map<string, [Cost, Cost]>(
    [10, 20, 40].map((rate) => [`at ${rate}`, [costOfRate(rate, 0), exactly(1)]]),
  );
  assert.deepEqual(Object.fromEntries(victors(costs)), { "at 10": "at 40", "at 20": "at 40" });
});

test("some candidate is always unbeaten, however the ranges overlap", () => {
  let seed = 1;
  const random = (): number => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const candidate = (): [Cost, Cost] =>
    arm(1 + 0.2 * random(), 0.2 * random() ** 4, 1 + 0.2 * random(), 0.2 * random() ** 4);
  for (let trial = 0; trial < 5000; trial++) {
    const costs = new Map(Array.from({ length: 6 }, (_, at) => [at, candidate()]));
    assert.ok(victors(costs).size < costs.size);
  }
});
