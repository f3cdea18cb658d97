// Reads for an engine that can't wait for a promise. Another worker writes straight into its shared
// heap while this one blocks. Synchronous requests would leave copies of the whole model as garbage.

import type { SourceFile } from "../adapter-api.ts";
import { type describeFailure, JobFailure } from "../base/failure.ts";
import { requestFailure } from "../base/request.ts";

export const ReadState = { PENDING: 0, DONE: 1, FAILED: 2 } as const;

export interface ReadOrder {
  file: Omit<SourceFile, "read">;
  offset: number;
  length: number;
  heap: SharedArrayBuffer;
  address: number;
  /** One ReadState. */
  state: Int32Array;
}

export class BlockingReader {
  /** A worker can't start while its maker blocks, so no read may come before this. */
  readonly ready: Promise<unknown>;

  readonly #worker = new Worker(new URL("reader-worker.js", import.meta.url), { type: "module" });
  readonly #state = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  #failure: Promise<JobFailure> | undefined;

  constructor() {
    this.ready = this.#nextMessage();
    // Only an answer shows that messages reach it without this thread's help.
    this.#worker.postMessage("hello");
  }

  read(
    { name, size, source }: SourceFile,
    offset: number,
    length: number,
    heap: SharedArrayBuffer,
    address: number,
  ): boolean {
    if (this.#failure) return false;
    const state = this.#state;
    Atomics.store(state, 0, ReadState.PENDING);
    const order: ReadOrder = { file: { name, size, source }, offset, length, heap, address, state };
    this.#worker.postMessage(order);
    // The last read's notice may come late, and must not end this wait.
    while (Atomics.load(state, 0) === ReadState.PENDING) Atomics.wait(state, 0, ReadState.PENDING);
    if (Atomics.load(state, 0) === ReadState.DONE) return true;
    this.#failure = this.#nextMessage<ReturnType<typeof describeFailure>>().then(
      ({ kind, message, httpStatus }) => new JobFailure(kind, message, { httpStatus }),
    );
    return false;
  }

  /** Ends the worker, and throws why a read failed if one did. */
  async close(): Promise<void> {
    const failure = await this.#failure;
    this.#worker.terminate();
    if (failure) throw failure;
  }

  #nextMessage<T>(): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#worker.onmessage = ({ data }) => resolve(data);
      this.#worker.onerror = () => reject(requestFailure("reader-worker.js", "it did not start"));
    });
  }
}
