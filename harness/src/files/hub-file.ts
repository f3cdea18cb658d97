import { createSHA256 } from "hash-wasm";
import type { SourceFile } from "../adapter-api.ts";
import { readExactly, request, requestFailure } from "../base/request.ts";
import { blobFile } from "./blob-file.ts";

/** The download moves into Blobs in parts of this size. A browser may keep Blobs on disk. */
const PART_BYTES = 16 * 1024 * 1024;

/** Downloads all of a public file, and checks it. */
export async function downloadHubFile(
  url: string,
  name: string,
  size: number,
  sha256: string,
): Promise<SourceFile> {
  const what = `${name} from the hub`;
  const response = await request(what, url, {
    mode: "cors",
    credentials: "omit",
    referrerPolicy: "no-referrer",
    cache: "no-store",
  });

  // WebCrypto can only hash a file that is in memory all at once.
  const hash = await createSHA256();
  const parts: Blob[] = [];
  let pending: Uint8Array<ArrayBuffer>[] = [];
  await readExactly(what, response.body, size, (chunk, offset) => {
    hash.update(chunk);
    pending.push(chunk.slice());
    if (offset >= (parts.length + 1) * PART_BYTES) {
      parts.push(new Blob(pending));
      pending = [];
    }
  });
  const actual = hash.digest("hex");
  if (actual !== sha256) throw requestFailure(what, `its SHA-256 is ${actual}, not ${sha256}`);

  return blobFile(new Blob([...parts, ...pending]), name);
}
