import assert from "node:assert/strict";
import { test } from "node:test";
import { describeFailure, Kind } from "../../../harness/src/base/failure.ts";
import {
  ConsoleRelay,
  type Line,
  MAX_LINE_LENGTH,
} from "../../../harness/src/job/console-relay.ts";
import { timerResolutionMs } from "../../../harness/src/job/environment.ts";
import { EventStream } from "../../../harness/src/job/events.ts";

test("nothing follows a job's last event", () => {
  const lasts: boolean[] = [];
  const events = new EventStream(({ last }) => lasts.push(last));
  events.send({ case: "alive", value: {} });
  events.send({ case: "failure", value: { message: "lost" } });
  events.send({ case: "run", value: { nEval: 1 } });
  events.send({ case: "finished", value: {} });
  assert.deepEqual(lasts, [false, true]);
});

test("a flood of warnings is cut off, and doesn't hide the first error", () => {
  const lines: Line[] = [];
  const target: Pick<Console, "error" | "warn"> = { error() {}, warn() {} };
  new ConsoleRelay((line) => lines.push(line)).capture(target);
  for (let i = 0; i < 10_000; i++) target.warn("x".repeat(2 * MAX_LINE_LENGTH));
  target.error("failed:", new TypeError("why"));

  assert.ok(lines.length < 100);
  assert.ok(lines.every(({ text }) => text.length <= MAX_LINE_LENGTH));
  assert.deepEqual(lines.slice(-2), [
    { error: false, text: "further warnings are left out" },
    { error: true, text: "failed: TypeError: why" },
  ]);
});

test("a trap is known by its type, and never by its words", () => {
  assert.equal(describeFailure(new WebAssembly.RuntimeError("null function")).kind, Kind.WASM_TRAP);
  assert.equal(describeFailure(new Error("wasm unreachable")).kind, Kind.UNSPECIFIED);
});

test("a thrown value that is no Error still gives a message", () => {
  assert.equal(describeFailure(1234).message, "1234");
});

test("a coarse clock is measured in a single step", () => {
  let reads = 0;
  const coarseClock = () => Math.floor(reads++ / 10) * 100;
  assert.equal(timerResolutionMs(coarseClock), 100);
  assert.ok(reads < 20);
});
