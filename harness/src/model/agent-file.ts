import { readExactly, request, requestFailure } from "../request.ts";
import type { ModelFile } from "./file.ts";

/** A file that stays on the agent. Each read is one Range request. */
export function agentFile(url: string, name: string, size: number): ModelFile {
  return {
    name,
    size,
    async read(offset, length, sink) {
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
    },
  };
}
