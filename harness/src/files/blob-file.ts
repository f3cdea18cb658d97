import type { SourceFile } from "../adapter-api.ts";

const PIECE_BYTES = 16 * 2 ** 20;

export function blobFile(blob: Blob, name: string): SourceFile {
  return {
    name,
    size: blob.size,
    source: blob,
    async read(offset, length, sink) {
      for (let done = 0; done < length; done += PIECE_BYTES) {
        const piece = blob.slice(offset + done, offset + Math.min(done + PIECE_BYTES, length));
        sink(new Uint8Array(await piece.arrayBuffer()), done);
      }
    },
  };
}
