// A llama model of over 5 GB that takes no room: each page of its weights holds its own position.

export const PAGE_BYTES = 4096;

const WIDTH = 4096;
const FEED_FORWARD = 16384;
const LAYERS = 9;
const VOCABULARY = 40960;
const F32 = { id: 0, bytesPerWeight: 4 };
const F16 = { id: 1, bytesPerWeight: 2 };
const Q4_0 = { id: 2, bytesPerWeight: 18 / 32 };

let nextStart = 0;
function tensor(name: string, type: typeof F32, columns: number, rows = 1) {
  const start = nextStart;
  nextStart += columns * rows * type.bytesPerWeight;
  return { name: `${name}.weight`, type, columns, rows, start, end: nextStart };
}

/** llama.cpp keeps these on the CPU. */
export const EMBEDDINGS = tensor("token_embd", Q4_0, WIDTH, VOCABULARY);
/** The output layer alone is larger than the heap may be. */
export const GPU_TENSORS = [
  tensor("output", F16, WIDTH, VOCABULARY),
  ...Array.from({ length: LAYERS }, (_, layer) => [
    ...["attn_norm", "ffn_norm"].map((name) => tensor(`blk.${layer}.${name}`, F32, WIDTH)),
    ...["q", "k", "v", "output"].map((name) =>
      tensor(`blk.${layer}.attn_${name}`, F16, WIDTH, WIDTH),
    ),
    tensor(`blk.${layer}.ffn_gate`, F16, WIDTH, FEED_FORWARD),
    tensor(`blk.${layer}.ffn_up`, F16, WIDTH, FEED_FORWARD),
    tensor(`blk.${layer}.ffn_down`, F16, FEED_FORWARD, WIDTH),
  ]).flat(),
  tensor("output_norm", F32, WIDTH),
];

const integer = (value: number, bytes: number) =>
  Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, bytes);
const text = (value: string) => Buffer.concat([integer(value.length, 8), Buffer.from(value)]);
const entry = (key: string, type: number, ...value: Buffer[]) =>
  Buffer.concat([text(key), integer(type, 4), ...value]);

function modelMetadata(): Buffer[] {
  // Long enough for a header of over a megabyte.
  const tokens = Array.from({ length: VOCABULARY }, (_, id) => text(`${id}`.padStart(24, "w")));
  tokens[3] = text("<0x0A>");
  const sizes = {
    context_length: 256,
    block_count: LAYERS,
    embedding_length: WIDTH,
    feed_forward_length: FEED_FORWARD,
    "attention.head_count": 32,
  };
  return [
    entry("general.architecture", 8, text("llama")),
    ...Object.entries(sizes).map(([key, size]) => entry(`llama.${key}`, 4, integer(size, 4))),
    entry("llama.attention.layer_norm_rms_epsilon", 6, Buffer.from(Float32Array.of(1e-5).buffer)),
    entry("tokenizer.ggml.model", 8, text("llama")),
    entry("tokenizer.ggml.tokens", 9, integer(8, 4), integer(VOCABULARY, 8), Buffer.concat(tokens)),
  ];
}

export interface StampedFile {
  size: number;
  /** Overwrites only the header and the stamps in `into`. */
  fill(into: Buffer, offset: number): void;
}

function file(metadata: Buffer[], tensors: typeof GPU_TENSORS): StampedFile {
  const first = tensors[0]?.start ?? 0;
  const unpadded = Buffer.concat([
    Buffer.from("GGUF"),
    integer(3, 4),
    integer(tensors.length, 8),
    integer(metadata.length + 1, 8),
    entry("general.alignment", 4, integer(PAGE_BYTES, 4)),
    ...metadata,
    ...tensors.flatMap(({ name, type, columns, rows, start }) => [
      text(name),
      integer(2, 4),
      integer(columns, 8),
      integer(rows, 8),
      integer(type.id, 4),
      integer(start - first, 8),
    ]),
  ]);
  const header = Buffer.concat([unpadded], Math.ceil(unpadded.length / PAGE_BYTES) * PAGE_BYTES);
  return {
    size: header.length + (tensors.at(-1)?.end ?? 0) - first,
    fill(into, offset) {
      into.set(header.subarray(offset, offset + into.length));
      const firstPage = Math.max(Math.ceil(offset / PAGE_BYTES) * PAGE_BYTES, header.length);
      for (let page = firstPage; page + 8 <= offset + into.length; page += PAGE_BYTES) {
        into.writeDoubleLE(first + page - header.length, page - offset);
      }
    },
  };
}

/** One file, or a split model whose middle part is still over 4 GiB. */
export function stampedModel(split: boolean): StampedFile[] {
  const all = [EMBEDDINGS, ...GPU_TENSORS];
  if (!split) return [file(modelMetadata(), all)];
  return [[], all.slice(0, -3), all.slice(-3)].map((tensors, index, parts) =>
    file(
      [
        ...(index === 0 ? modelMetadata() : []),
        entry("split.no", 2, integer(index, 2)),
        entry("split.count", 2, integer(parts.length, 2)),
        entry("split.tensors.count", 5, integer(all.length, 4)),
      ],
      tensors,
    ),
  );
}
