import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { onPageClock } from "../../../harness/src/gpu/recording/gpu-clock.ts";
import type { Recording, RecordingPlan } from "../../../harness/src/gpu/recording/recording.ts";
import { splitTime } from "../../../harness/src/gpu/recording/time-split.ts";
import { WaitLog } from "../../../harness/src/gpu/recording/wait-log.ts";
import type { GpuWatch } from "../../../harness/src/gpu/watch.ts";
import { RecordedRun } from "../../../harness/src/job/recorded-run.ts";

const span = (start: number, end: number) => ({ name: "", start, end });
const recording = (parts: Partial<Recording>): Recording => ({
  ...{ submissions: [], waits: [], work: [], calls: [], timestampStepNs: 1 },
  ...parts,
});

test("what the page does beside the GPU is the GPU's, and only idle waiting is a round trip", () => {
  const seen = recording({
    submissions: [
      { at: 2, passes: [span(3, 4), span(5, 6)] },
      { at: 9, passes: [span(11, 14)] },
    ],
    // Two are in flight at once, and the page goes on working after it has asked for the first.
    waits: [span(2, 8), span(7, 9)],
    work: [span(0, 2.5), span(4, 5), span(8, 8.25)],
  });
  assert.deepEqual(splitTime(seen, { start: 1, end: 12 }), {
    pageMs: 1.5 + 0.25 + 2,
    roundTripMs: 0.5 + 2 + 0.75,
    gpuMs: 3 + 1,
  });
});

test("a page is idle only once it has stopped working after it asked for a wait", async () => {
  let now = 0;
  const log = new WaitLog(() => now);
  let answer = () => {};
  const mapped = new Promise<void>((resolve) => {
    answer = resolve;
  });
  log.noteWait("map", mapped);
  const engine = (async () => {
    await null;
    now = 2;
    await mapped;
    now = 9;
  })();
  await setImmediate();
  now = 7;
  answer();
  await engine;
  await setImmediate();
  assert.deepEqual(splitTime(recording(log), { start: 0, end: 9 }), {
    pageMs: 4,
    roundTripMs: 5,
    gpuMs: 0,
  });
});

/** Two passes, 10 ms apart and 2 ms long, whose waits are answered so long after they were submitted. */
function twoPasses(nsPerMs: number, answeredAfter: number, stamps = [5, 7, 15, 17]) {
  const submitted = [100, 110].map((at, slot) => ({
    at,
    passes: [{ name: "", slot }],
    doneBy: at + answeredAfter,
  }));
  const inNs = BigUint64Array.from(stamps, (ms) => BigInt(ms * nsPerMs));
  return onPageClock(submitted, inNs, 1000).submissions.map(({ passes }) => passes?.[0]);
}

test("the GPU's passes are placed between their submission and the answer to their wait", () => {
  assert.deepEqual(twoPasses(1e6, 3), [span(100.5, 102.5), span(110.5, 112.5)]);
  // A timer's late answer says nothing of when they ran.
  assert.deepEqual(twoPasses(1e6, 100), [span(101, 103), span(111, 113)]);
});

test("timestamps that are missing, or in another unit, give no times", () => {
  assert.deepEqual(twoPasses(2e6, 3), [undefined, undefined]);
  assert.deepEqual(twoPasses(1e6 / 40, 3), [undefined, undefined]);
  assert.deepEqual(twoPasses(1e6, 3, [0, 0, 0, 0]), [undefined, undefined]);
  assert.deepEqual(twoPasses(1e6, 3, [5, 7, 17, 15]), [span(100.5, 102.5), undefined]);
});

/** A timed run with a token every 2 ms. */
function timedRun(t: test.TestContext, maxTokens: number) {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const orders: [number, RecordingPlan?][] = [];
  const gpu = {
    startRecording: async (plan: RecordingPlan) => void orders.push([now, plan]),
    stopRecording: async () => void orders.push([now]),
  };
  const run = new RecordedRun({ start() {}, token() {} }, gpu as GpuWatch, maxTokens);
  run.start("prefill");
  run.token();
  run.start("decode");
  for (let made = 1; made < maxTokens; made++) {
    now += 2;
    run.token();
  }
  return { run, orders };
}

test("a timed run records a few tokens in its middle, and a pass for each millisecond", (t) => {
  assert.deepEqual(timedRun(t, 128).orders, [[114, { detail: "passes", mostPasses: 254 }], [138]]);
});

test("only whole tokens count whose work all has timestamps", (t) => {
  const { run } = timedRun(t, 128);
  const windowOf = (unknown: number[], end = 138) => {
    const submissions = [];
    for (let at = 114.5; at < end; at += 2) {
      submissions.push(unknown.includes(at) ? { at } : { at, passes: [span(at + 0.1, at + 1)] });
    }
    return run.windowIn(recording({ submissions: [{ at: 114 }, ...submissions, { at: 138 }] }));
  };
  assert.deepEqual(windowOf([]), { start: 116, end: 138, tokens: 11 });
  // The first two were encoded ahead, and the queries ran out later.
  assert.deepEqual(windowOf([114.5, 116.5, 130.5]), { start: 120, end: 130, tokens: 5 });
  // The last was handed over with no work of its own.
  assert.deepEqual(windowOf([], 136), { start: 116, end: 136, tokens: 10 });
  assert.equal(windowOf([116.5], 120), undefined);
});
