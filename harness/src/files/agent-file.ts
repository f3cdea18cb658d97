import type { ChunkSink, SourceFile } from "../adapter-api.ts";
import { readExactly, request, requestFailure } from "../base/request.ts";

/** A browser may buffer all of a response, however slowly the page reads it. */
const MAX_REQUEST_BYTES = 16 * 2 ** 20;

/** A file that stays on the agent, and is read with Range requests. */
export function agentFile(url: string, name: string, size: number): SourceFile {
  async function readRange(offset: number, length: number, sink: ChunkSink): Promise<void> {
    const range = `${offset}-${offset + length - 1}`;
    const what = `bytes ${range} of ${name} from the agent`;
    // In the browser's cache, a model would push out the compiled wasm.
    const init: RequestInit = { headers: { Range: `bytes=${range}` }, cache: "no-store" };
    const response = await request(what, url, init);
    const sent = response.headers.get("Content-Range") ?? "the whole file";
    if (sent !== `bytes ${range}/${size}` && length !== size) {
      await response.body?.cancel();
      throw requestFailure(what, `expected a part of ${size} bytes, and got ${sent}`);
    }
    await readExactly(what, response.body, length, sink);
  }

  return {
    name,
    size,
    source: url,
    async read(offset, length, sink) {
      for (let done = 0; done < length; done += MAX_REQUEST_BYTES) {
        const part = Math.min(length - done, MAX_REQUEST_BYTES);
        await readRange(offset + done, part, (chunk, at) => sink(chunk, done + at));
      }
    },
  };
}
