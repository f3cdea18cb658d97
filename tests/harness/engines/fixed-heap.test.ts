import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import {
  growToLimit,
  needsFixedHeap,
  withFixedHeap,
} from "../../../harness/src/engines/fixed-heap.ts";

const WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)";
const onPhone = (version: string) =>
  `Mozilla/5.0 (iPhone; CPU iPhone OS 18_7 like Mac OS X) ${WEBKIT} Version/${version} Mobile/15E148 Safari/604.1`;
const onMac = (version: string) =>
  `Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ${WEBKIT} Version/${version} Safari/605.1.15`;
const sharedHeap = (maximum: number) =>
  new WebAssembly.Memory({ initial: 256, maximum, shared: true });

test("the heap is fixed only for several threads in an affected Safari", () => {
  for (const agent of [onPhone("26.2"), onPhone("26.2.1"), onMac("26.2"), onMac("26.3")]) {
    assert.ok(needsFixedHeap(2, agent), agent);
    assert.ok(!needsFixedHeap(1, agent), agent);
  }
  for (const agent of [onPhone("26.1"), onMac("27.2"), onMac("26.20"), "Chrome/26.2 Safari/537"]) {
    assert.ok(!needsFixedHeap(2, agent), agent);
  }
});

test("a fixed heap has all that the browser allows, and a size that fits 32 bits", () => {
  assert.equal(growToLimit(sharedHeap(20481)).grow(0), 20481);
  assert.equal(growToLimit(sharedHeap(65536)).grow(0), 65535);
});

test("a script finds its heap grown, and still runs in a thread, which has none yet", () => {
  const Module = { wasmMemory: sharedHeap(4096) };
  assert.equal(runInNewContext(withFixedHeap("Module.wasmMemory.grow(0)"), { Module }), 4096);
  assert.equal(runInNewContext(withFixedHeap("var Module = 7; Module")), 7);
});
