import type { ChunkSink } from "../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "./failure.ts";

/** fetch(), with any failure as KIND_REQUEST_FAILED. `what` names the file in messages. */
export async function request(what: string, url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((cause) => {
    throw requestFailure(what, messageOf(cause));
  });
  if (!response.ok) throw requestFailure(what, `HTTP ${response.status}`, response.status);
  return response;
}

/** import(), with a failed request as KIND_REQUEST_FAILED. */
export async function importScript(what: string, url: string) {
  try {
    return await import(url);
  } catch (error) {
    // import() doesn't give the HTTP status.
    await request(what, url);
    throw error instanceof TypeError ? requestFailure(what, messageOf(error)) : error;
  }
}

export function requestFailure(what: string, reason: string, httpStatus = 0): JobFailure {
  return new JobFailure(Kind.REQUEST_FAILED, `could not fetch ${what}: ${reason}`, { httpStatus });
}

type Body = ReadableStream<Uint8Array<ArrayBuffer>>;

const CHUNK_BYTES = 2 ** 20;
let spareBuffer: ArrayBuffer | undefined;

/** Reads into one buffer again and again, since fresh chunks pile up faster than they are collected. */
function readerOf(
  body: Body,
): Pick<ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>>, "read" | "cancel"> {
  let reader: ReadableStreamBYOBReader;
  try {
    reader = body.getReader({ mode: "byob" });
  } catch {
    // Safari's responses are not byte streams.
    return body.getReader();
  }
  return {
    cancel: () => reader.cancel(),
    async read() {
      const buffer = spareBuffer ?? new ArrayBuffer(CHUNK_BYTES);
      spareBuffer = undefined;
      const result = await reader.read(new Uint8Array(buffer));
      spareBuffer = result.value?.buffer;
      return result;
    },
  };
}

/** Streams a body that must have exactly `length` bytes. `sink` never gets more than that. */
export async function readExactly(
  what: string,
  body: Body | null,
  length: number,
  sink: ChunkSink,
): Promise<void> {
  const reader = body && readerOf(body);
  let received = 0;
  while (reader) {
    const { done, value } = await reader.read().catch((cause) => {
      throw requestFailure(what, `${messageOf(cause)}, after ${received} of ${length} bytes`);
    });
    if (done) break;
    if (received + value.length > length) {
      await reader.cancel();
      throw requestFailure(what, `got more than the expected ${length} bytes`);
    }
    sink(value, received);
    received += value.length;
  }
  if (received < length) throw requestFailure(what, `got only ${received} of ${length} bytes`);
}
