// Finds where each entry of a GGUF header lies, and reads a token's text.
//
// @huggingface/gguf doesn't say where a metadata entry lies, and decodes every string of the
// vocabulary, which takes up to seconds of a load that is timed. This only steps over them.

import type { ModelFile } from "../adapter-api.ts";
import { JobFailure, Kind } from "../base/failure.ts";

export const ValueType = { UINT16: 2, UINT32: 4, INT32: 5, STRING: 8, ARRAY: 9 } as const;
export const ALIGNMENT_KEY = "general.alignment";

const MAGIC = 0x46554747;
const DEFAULT_ALIGNMENT = 32;
/** By type. Strings and arrays have no fixed size. */
const VALUE_BYTES = [1, 1, 2, 2, 4, 4, 4, 1, undefined, undefined, 8, 8, 8];
const FIRST_READ_BYTES = 2 ** 20;
const MAX_HEADER_BYTES = 2 ** 27;

export interface GgufTensor {
  name: string;
  /** Its entry in the header, less the offset that ends it. */
  entry: Uint8Array;
  /** In the file. `end` is where the next tensor starts. */
  start: number;
  end: number;
}

export interface GgufHeader {
  /** The magic number and the version. */
  signature: Uint8Array;
  /** Each entry includes its key. */
  metadata: { key: string; entry: Uint8Array }[];
  alignment: number;
  tensors: GgufTensor[];
}

class OutOfBytes extends Error {}

class Cursor {
  position = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Gives the position before the skip. */
  skip(length: number): number {
    if (this.position + length > this.#bytes.length) throw new OutOfBytes();
    this.position += length;
    return this.position - length;
  }

  since(start: number): Uint8Array {
    return this.#bytes.subarray(start, this.position);
  }

  uint32(): number {
    return this.#view.getUint32(this.skip(4), true);
  }

  uint64(): number {
    return this.uint32() + this.uint32() * 2 ** 32;
  }

  text(): string {
    return new TextDecoder().decode(this.since(this.skip(this.uint64())));
  }
}

function refusal(file: ModelFile, reason: string): JobFailure {
  return new JobFailure(Kind.MODEL_REFUSED, `${file.name} is not a valid GGUF file: ${reason}`);
}

function skipValue(file: ModelFile, cursor: Cursor, outerType: number): void {
  const isArray = outerType === ValueType.ARRAY;
  const type = isArray ? cursor.uint32() : outerType;
  const count = isArray ? cursor.uint64() : 1;
  const bytes = VALUE_BYTES[type];
  if (bytes) cursor.skip(bytes * count);
  else if (type !== ValueType.STRING) throw refusal(file, `a value has the type ${type}`);
  else for (let index = 0; index < count; index++) cursor.skip(cursor.uint64());
}

function parse(file: ModelFile, cursor: Cursor): GgufHeader {
  if (cursor.uint32() !== MAGIC) throw refusal(file, "it doesn't start with GGUF");
  const version = cursor.uint32();
  if (version !== 2 && version !== 3) throw refusal(file, `its version is ${version}`);
  const signature = cursor.since(0);
  const tensorCount = cursor.uint64();
  const metadataCount = cursor.uint64();

  const metadata: GgufHeader["metadata"] = [];
  let alignment = DEFAULT_ALIGNMENT;
  while (metadata.length < metadataCount) {
    const start = cursor.position;
    const key = cursor.text();
    const type = cursor.uint32();
    if (key === ALIGNMENT_KEY && type === ValueType.UINT32) alignment = cursor.uint32();
    else skipValue(file, cursor, type);
    metadata.push({ key, entry: cursor.since(start) });
  }
  if (!Number.isInteger(Math.log2(alignment))) throw refusal(file, `its alignment is ${alignment}`);

  const entries: { name: string; entry: Uint8Array; offset: number }[] = [];
  while (entries.length < tensorCount) {
    const start = cursor.position;
    const name = cursor.text();
    // The dimensions, and the type.
    cursor.skip(cursor.uint32() * 8 + 4);
    entries.push({ name, entry: cursor.since(start), offset: cursor.uint64() });
  }

  const dataStart = Math.ceil(cursor.position / alignment) * alignment;
  const tensors = entries.map(({ name, entry, offset }, index) => {
    const start = dataStart + offset;
    const end = dataStart + (entries[index + 1]?.offset ?? file.size - dataStart);
    if (end < start || end > file.size) throw refusal(file, `the tensor ${name} is out of place`);
    return { name, entry, start, end };
  });
  return { signature, metadata, alignment, tensors };
}

export async function readGgufHeader(file: ModelFile): Promise<GgufHeader> {
  let bytes = new Uint8Array();
  // A header doesn't state its length.
  for (let length = FIRST_READ_BYTES; length <= MAX_HEADER_BYTES; length *= 2) {
    const known = bytes;
    if (known.length === file.size) break;
    bytes = new Uint8Array(Math.min(length, file.size));
    bytes.set(known);
    await file.read(known.length, bytes.length - known.length, (chunk, at) =>
      bytes.set(chunk, known.length + at),
    );
    try {
      return parse(file, new Cursor(bytes));
    } catch (error) {
      if (!(error instanceof OutOfBytes)) throw error;
    }
  }
  throw refusal(file, `its header doesn't end within ${bytes.length} bytes`);
}

/** A cursor at the value of `key`, if it has one of that type. */
function findValue({ metadata }: GgufHeader, key: string, type: number): Cursor | undefined {
  const entry = metadata.find((candidate) => candidate.key === key)?.entry;
  const cursor = entry && new Cursor(entry);
  cursor?.text();
  return cursor?.uint32() === type ? cursor : undefined;
}

/** Empty for an id outside the vocabulary. */
export function tokenTextOf(header: GgufHeader, id: number): string {
  const tokens = findValue(header, "tokenizer.ggml.tokens", ValueType.ARRAY);
  if (id < 0 || tokens?.uint32() !== ValueType.STRING || id >= tokens.uint64()) return "";
  for (let index = 0; index < id; index++) tokens.skip(tokens.uint64());
  return tokens.text();
}
