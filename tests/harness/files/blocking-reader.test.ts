import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { Worker as Thread } from "node:worker_threads";
import { Kind } from "../../../harness/src/base/failure.ts";
import { agentFile } from "../../../harness/src/files/agent-file.ts";
import { BlockingReader } from "../../../harness/src/files/blocking-reader.ts";
import { assertFails } from "../support.ts";

const SCRIPT = new URL("../../../harness/src/reader-worker.ts", import.meta.url);

/** The real script, on one of Node's threads. */
class WebWorker extends Thread {
  onmessage?: (event: { data: unknown }) => void;

  constructor() {
    const source = `const { parentPort } = require("node:worker_threads");
      globalThis.postMessage = (data) => parentPort.postMessage(data);
      globalThis.addEventListener = (...args) => parentPort.addEventListener(...args);
      import(${JSON.stringify(SCRIPT)});`;
    super(source, { eval: true });
    this.on("message", (data) => this.onmessage?.({ data }));
  }
}
Object.assign(globalThis, { Worker: WebWorker });

const BYTES = randomBytes(1000);
// A data: address ignores Range, so only a read of the whole file succeeds.
const file = agentFile(`data:;base64,${BYTES.toString("base64")}`, "m.gguf", BYTES.length);

test("a blocking read fills the heap, and a failed one keeps its reason", async () => {
  const heap = new SharedArrayBuffer(2000);
  const reader = new BlockingReader();
  await reader.ready;
  assert.equal(reader.read(file, 0, BYTES.length, heap, 500), true);
  assert.ok(Buffer.from(heap, 500, BYTES.length).equals(BYTES));
  assert.equal(reader.read(file, 4, 4, heap, 0), false);
  await assertFails(() => reader.close(), Kind.REQUEST_FAILED, /bytes 4-7 of m\.gguf/);
});
