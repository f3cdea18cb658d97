import assert from "node:assert/strict";
import { test } from "node:test";
import { logAxis, tickText } from "../../coordinator/dashboard/page/src/axes.ts";

test("ticks are written in full", () => {
  assert.deepEqual([0, 0.00001, 0.1, 1500].map(tickText), ["0", "0.00001", "0.1", "1,500"]);
});

test("a logarithmic axis takes in every value, and has from 2 ticks to as many as fit", () => {
  const lists = [[42], [0], [0, 0.3], [0, 1e-5, 2], [1e-15, 0.5], [0.031, 0.034], [1e-4, 9], []];
  for (const values of lists) {
    for (const room of [4, 5, 12]) {
      const { type, domain, ticks } = logAxis(values, room);
      const [low = NaN, high = NaN] = domain as number[];
      const marks = ticks as number[];
      assert.ok(
        [...values, ...marks].every((it) => low <= it && it <= high),
        `${values}`,
      );
      assert.ok(marks.length >= 2 && marks.length <= room, `${values}: ${marks}`);
      assert.equal(type === "log", low > 0);
    }
  }
});
