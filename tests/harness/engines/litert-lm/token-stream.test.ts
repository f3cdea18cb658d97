import assert from "node:assert/strict";
import { test } from "node:test";
import { TokenStream } from "../../../../harness/src/engines/litert-lm/token-stream.ts";
import { RunTimer } from "../../../../harness/src/job/run-timer.ts";

const TOKENS = 5;

/** A run of six steps of 10 ms. Each piece comes with the time at which it is handed over. */
function figuresOf(t: test.TestContext, pieces: [string, number][]) {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const task = { prompt: "Hi", depth: 0, maxTokens: TOKENS, threads: 1, options: {} };
  const timer = new RunTimer(task, () => {});
  const stream = new TokenStream(timer, TOKENS);
  timer.start("prefill");
  for (const [text, at] of pieces) {
    now = at;
    stream.take(text);
  }
  stream.end();
  const counters = { prefillMs: 1, decodeMs: 2 };
  const run = { promptTokens: 1, generatedTokens: TOKENS, text: stream.text, ...counters };
  const figures: Record<string, unknown> = timer.figuresOf(run);
  return [figures.text, figures.firstTokenMs, figures.wallTimeMs, figures.tokenTimesMs];
}

const piecesOf = (texts: string, ...times: number[]) =>
  [...texts].map((text, index): [string, number] => [text, times[index] ?? 0]);

test("each counted token takes one step, and the piece that comes with the last is dropped", (t) => {
  const figures = figuresOf(t, piecesOf("ébcdef", 20, 30, 40, 50, 60, 60));
  assert.deepEqual(figures, ["ébcde", 20, 60, [20, 30, 40, 50, 60]]);
});

test("where tokens share a piece, only the first and the last have a time", (t) => {
  assert.deepEqual(figuresOf(t, piecesOf("aédef", 20, 40, 50, 60, 60)), ["aéde", 20, 60, []]);
  assert.deepEqual(figuresOf(t, piecesOf("aこef", 20, 50, 60, 60)), ["aこe", 20, 60, []]);
  assert.deepEqual(figuresOf(t, piecesOf("aこf", 20, 60, 60)), ["aこ", 20, 60, []]);
});

test("where the first token may have shared its piece, the clock gives nothing", (t) => {
  const [, firstTokenMs] = figuresOf(t, piecesOf("écdef", 30, 40, 50, 60, 60));
  assert.equal(firstTokenMs, undefined);
});
