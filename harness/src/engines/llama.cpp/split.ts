// In 32-bit wasm llama.cpp can't address a file of 4 GiB, but it can open a model in many parts.
// So it is shown the parts that llama-gguf-split would make: new headers, over the same bytes.

import type { ModelFile } from "../../adapter-api.ts";
import { JobFailure, Kind } from "../../base/failure.ts";
import {
  ALIGNMENT_KEY,
  type GgufHeader,
  type GgufTensor,
  readGgufHeader,
  ValueType,
} from "../../formats/gguf-header.ts";

const MAX_FILE_BYTES = 2 ** 32 - 1;
const PART_BYTES = 2 ** 31;

function littleEndian(value: number, length: number): Uint8Array {
  return Uint8Array.from({ length }, (_, index) => Math.floor(value / 256 ** index) % 256);
}

function concat(pieces: Uint8Array[], alignment = 1): Uint8Array<ArrayBuffer> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const bytes = new Uint8Array(Math.ceil(length / alignment) * alignment);
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

function metadataEntry(key: string, type: number, value: Uint8Array): Uint8Array {
  const name = new TextEncoder().encode(key);
  return concat([littleEndian(name.length, 8), name, littleEndian(type, 4), value]);
}

/** Runs of neighbours. A file without tensors still gives one, for its metadata. */
function group(tensors: GgufTensor[]): GgufTensor[][] {
  let run: GgufTensor[] = [];
  const runs = [run];
  for (const tensor of tensors) {
    if (run[0] && tensor.end - run[0].start > PART_BYTES) {
      run = [];
      runs.push(run);
    }
    run.push(tensor);
  }
  return runs;
}

interface Part {
  file: ModelFile;
  header: GgufHeader;
  tensors: GgufTensor[];
}

function partFile({ file, header, tensors }: Part, metadata: Uint8Array[]): ModelFile {
  const start = tensors[0]?.start ?? 0;
  const end = tensors.at(-1)?.end ?? 0;
  const head = concat(
    [
      header.signature,
      littleEndian(tensors.length, 8),
      littleEndian(metadata.length, 8),
      ...metadata,
      ...tensors.flatMap((tensor) => [tensor.entry, littleEndian(tensor.start - start, 8)]),
    ],
    header.alignment,
  );
  const size = head.length + end - start;
  if (size > MAX_FILE_BYTES) {
    const message = `the tensor ${tensors[0]?.name} has ${end - start} bytes, which is more than 32-bit wasm can address`;
    throw new JobFailure(Kind.OUT_OF_MEMORY, message);
  }
  return {
    name: file.name,
    size,
    async read(offset, length, sink) {
      const fromHead = head.subarray(offset, offset + length);
      if (fromHead.length > 0) sink(fromHead, 0);
      if (fromHead.length === length) return;
      const from = start + Math.max(offset - head.length, 0);
      await file.read(from, length - fromHead.length, (chunk, at) =>
        sink(chunk, fromHead.length + at),
      );
    },
  };
}

/** The same model in files that llama.cpp can address, which are `files` themselves if it can. */
export async function addressableFiles(files: ModelFile[]): Promise<ModelFile[]> {
  if (files.every(({ size }) => size <= MAX_FILE_BYTES)) return files;

  const parts: Part[] = [];
  for (const file of files) {
    const header = await readGgufHeader(file);
    for (const tensors of group(header.tensors)) parts.push({ file, header, tensors });
  }
  const tensorCount = parts.reduce((sum, { tensors }) => sum + tensors.length, 0);
  return parts.map((part, index) => {
    const kept = part.header.metadata.filter(({ key }) =>
      index === 0 ? !key.startsWith("split.") : key === ALIGNMENT_KEY,
    );
    return partFile(part, [
      ...kept.map(({ entry }) => entry),
      metadataEntry("split.no", ValueType.UINT16, littleEndian(index, 2)),
      metadataEntry("split.count", ValueType.UINT16, littleEndian(parts.length, 2)),
      metadataEntry("split.tensors.count", ValueType.INT32, littleEndian(tensorCount, 4)),
    ]);
  });
}
