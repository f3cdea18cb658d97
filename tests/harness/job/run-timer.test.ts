import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Step } from "../../../harness/src/adapter-api.ts";
import { RunTimer } from "../../../harness/src/job/run-timer.ts";

/** Each word of `script` is a step, "token" with any count, or milliseconds that pass. */
function play(t: TestContext, script: string, given: object = {}, prompt: string | number = "Hi") {
  let now = 500;
  t.mock.method(performance, "now", () => now);
  const timer = new RunTimer({ prompt, depth: 0, maxTokens: 3, threads: 1, options: {} }, () => {});
  for (const word of script.split(" ")) {
    if (word.startsWith("token")) timer.token(Number(word.slice(5)) || undefined);
    else if (Number(word) > 0) now += Number(word);
    else timer.start(word as Step);
  }
  return timer.figuresOf({ promptTokens: 5, generatedTokens: 3, text: "", ...given });
}

const RUN = "depth 900 prefill 40 token 7 decode 10 token 10 token 300";

test("the clock runs from prefill to the last token, beside the engine's counters", (t) => {
  const outside = { firstTokenMs: 40, wallTimeMs: 67, tokenTimesMs: [40, 57, 67], nEval: 2 };
  assert.partialDeepStrictEqual(play(t, RUN), { ...outside, tPEvalMs: 40, tEvalMs: 27 });
  const counted = play(t, RUN, { prefillMs: 1, decodeMs: 2 });
  assert.partialDeepStrictEqual(counted, { ...outside, tPEvalMs: 1, tEvalMs: 2 });
});

test("tokens that are handed over a step late are timed by when they were made", (t) => {
  const figures = play(t, "prefill 55 token decode 10 token 1 token", { firstTokenHeldMs: 15 });
  assert.partialDeepStrictEqual(figures, { firstTokenMs: 40, tokenTimesMs: [40, 55, 66] });
});

test("it stands still while a prompt of fixed tokens is dropped", (t) => {
  const figures = play(t, "prefill 40 token depth 900 decode 10 token 10 token", {}, 5);
  assert.deepEqual(figures.wallTimeMs, 60);
});

test("a token that was skipped leaves the ends, and no times between", (t) => {
  const figures = play(t, "prefill 40 token decode 20 token3");
  assert.partialDeepStrictEqual(figures, { firstTokenMs: 40, wallTimeMs: 60 });
  assert.deepEqual(Reflect.get(figures, "tokenTimesMs"), []);
});

test("an engine that can't tell when its tokens come has only its counters", (t) => {
  for (const script of ["prefill 60", "prefill 9 token2 decode 9 token", "prefill token decode"]) {
    assert.ok(!("firstTokenMs" in play(t, script, { prefillMs: 1, decodeMs: 2 })), script);
  }
  assert.throws(() => play(t, "prefill 60"), /no times of its own/);
});

test("a run out of order gives no figure", (t) => {
  assert.throws(() => play(t, "token"), /must start "prefill"/);
  assert.throws(() => play(t, "prefill token token"), /start "decode" before the next/);
  assert.throws(() => play(t, "prefill decode token"), /give the first token/);
  assert.throws(() => play(t, "prefill token prefill"), /"prefill" out of turn/);
  assert.throws(() => play(t, "prefill 9 token decode"), /token\(\) 1 times for 3/);
  const burst = `prefill 900 token decode${" token".repeat(9)}`;
  assert.throws(() => play(t, burst, { generatedTokens: 10 }), /all of its tokens at once/);
});
