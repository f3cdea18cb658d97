import assert from "node:assert/strict";
import { test } from "node:test";
import { Phase } from "../../../harness/gen/paddock/v1/page_pb.js";
import { StartUpClock } from "../../../harness/src/job/start-up.ts";

test("start-up ends with the first token, and leaves out the rest and the depth", async (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const clock = new StartUpClock(-100);
  const resting = clock.rest(1);
  now += 2000;
  await resting;
  for (const [phase, ms] of [
    [Phase.LOAD, 300],
    [Phase.DEPTH, 5000],
    [Phase.PREFILL, 40],
    [Phase.DECODE, 700],
    [Phase.PREFILL, 10],
    [Phase.DECODE, 700],
  ] as const) {
    clock.enter(phase);
    now += ms;
  }
  assert.equal(clock.elapsedMs, 440);
});
