// The other side of files/blocking-reader.ts.

import { describeFailure } from "./base/failure.ts";
import { agentFile } from "./files/agent-file.ts";
import { blobFile } from "./files/blob-file.ts";
import { type ReadOrder, ReadState } from "./files/blocking-reader.ts";

async function read({ file: { name, size, source }, offset, length, heap, address }: ReadOrder) {
  const file = source instanceof Blob ? blobFile(source, name) : agentFile(source, name, size);
  const into = new Uint8Array(heap, address, length);
  await file.read(offset, length, (chunk, at) => into.set(chunk, at));
}

async function obey(order: ReadOrder): Promise<void> {
  try {
    await read(order);
    Atomics.store(order.state, 0, ReadState.DONE);
  } catch (error) {
    postMessage(describeFailure(error));
    Atomics.store(order.state, 0, ReadState.FAILED);
  }
  Atomics.notify(order.state, 0);
}

addEventListener("message", ({ data }: MessageEvent<ReadOrder | "hello">) =>
  data === "hello" ? postMessage(data) : obey(data),
);
