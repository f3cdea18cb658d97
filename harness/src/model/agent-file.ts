import { messageOf } from "../failure.ts";
import { readExactly, request, requestFailure } from "../request.ts";
import { type Piece, piecesOf, type SourceFile } from "./file.ts";

/** A file that stays on the agent, and is read with Range requests. */
export function agentFile(url: string, name: string, size: number): SourceFile {
  function describe({ start, end }: Piece) {
    const range = `${start}-${end - 1}`;
    const what = `bytes ${range} of ${name} from the agent`;
    /** Why a response with this Content-Range is not the piece, if it isn't. */
    const mismatch = (sent: string | null) =>
      sent !== `bytes ${range}/${size}` &&
      end - start !== size &&
      requestFailure(what, `expected a part of ${size} bytes, and got ${sent ?? "the whole file"}`);
    return { header: `bytes=${range}`, length: end - start, what, mismatch };
  }

  return {
    name,
    size,
    async read(offset, total, sink) {
      for (const piece of piecesOf(offset, total)) {
        const { header, length, what, mismatch } = describe(piece);
        // In the browser's cache, a model would push out the compiled wasm.
        const response = await request(what, url, {
          headers: { Range: header },
          cache: "no-store",
        });
        const failure = mismatch(response.headers.get("Content-Range"));
        if (failure) {
          await response.body?.cancel();
          throw failure;
        }
        await readExactly(what, response.body, length, (chunk, at) => sink(chunk, piece.at + at));
      }
    },
    readSync(offset, total, sink) {
      for (const piece of piecesOf(offset, total)) {
        const { header, length, what, mismatch } = describe(piece);
        const call = new XMLHttpRequest();
        call.open("GET", url, false);
        call.responseType = "arraybuffer";
        call.setRequestHeader("Range", header);
        try {
          call.send();
        } catch (cause) {
          throw requestFailure(what, messageOf(cause));
        }
        if (call.status >= 300) throw requestFailure(what, `HTTP ${call.status}`, call.status);
        const failure = mismatch(call.getResponseHeader("Content-Range"));
        if (failure) throw failure;
        const bytes = new Uint8Array<ArrayBuffer>(call.response ?? new ArrayBuffer(0));
        if (bytes.length !== length)
          throw requestFailure(what, `got ${bytes.length} of ${length} bytes`);
        sink(bytes, piece.at);
      }
    },
  };
}
