// LiteRT-LM takes its chat template and its stop tokens from the model's file, and its API can
// change neither. So it is handed the file with other metadata. The weights stay as they are.

import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { JobFailure, Kind } from "../../base/failure.ts";
import type { PagedFile } from "../../formats/flat-table.ts";
import { type Section, SectionKind } from "../../formats/litertlm-file.ts";

/** The fields of its LlmMetadata. */
const START_TOKEN = 1;
const REPLACED = { stopTokens: 2, affixes: 3, template: 7, channels: 8, suppressedTokens: 9 };

/** It insists on a stop token, and no vocabulary has this one. */
const NO_TOKEN = 2 ** 31 - 1;
/** Some kinds of model get a message as text, and others as a list of parts. */
const VERBATIM_TEMPLATE =
  "{% for m in messages %}{{ m.content if m.content is string else m.content[0].text }}{% endfor %}";

export interface Patch {
  offset: number;
  bytes: Uint8Array;
}

function* fieldsOf(message: Uint8Array) {
  for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
    const [number, type] = reader.tag();
    yield { number, type, raw: reader.skip(type, number) };
  }
}

/** The content of each text, message or packed list with that number. */
const valuesOf = (message: Uint8Array | undefined, field: number) =>
  [...fieldsOf(message ?? new Uint8Array())]
    .filter(({ number, type }) => number === field && type === WireType.LengthDelimited)
    .map(({ raw }) => new BinaryReader(raw).bytes());

const contentOf = (file: PagedFile, { start, end }: Section) => file.bytes(start, end - start);

function metadataSection(sections: Section[]): Section {
  const section = sections.find(({ kind }) => kind === SectionKind.metadata);
  if (!section) throw new JobFailure(Kind.MODEL_REFUSED, "the .litertlm file has no metadata");
  return section;
}

/** With these, the prompt is taken as it is, and no token ends the text or is held back. */
export async function metadataPatches(file: PagedFile, sections: Section[]): Promise<Patch[]> {
  const section = metadataSection(sections);
  const writer = new BinaryWriter();
  for (const { number, type, raw } of fieldsOf(await contentOf(file, section))) {
    if (!Object.values(REPLACED).includes(number)) writer.tag(number, type).raw(raw);
  }
  const open = (field: number) => writer.tag(field, WireType.LengthDelimited).fork();
  open(REPLACED.stopTokens);
  open(1).tag(1, WireType.Varint).int32(NO_TOKEN).join().join();
  const bytes = writer
    .tag(REPLACED.template, WireType.LengthDelimited)
    .string(VERBATIM_TEMPLATE)
    .finish();

  // Sections start at multiples of 16 KiB, so short metadata has room to grow.
  const end = section.start + bytes.length;
  if (sections.some(({ start }) => section.start < start && start < end)) {
    throw new JobFailure(Kind.MODEL_REFUSED, "the .litertlm file has no room for other metadata");
  }
  return [
    { offset: section.start, bytes },
    { offset: section.placeOfEnd, bytes: new Uint8Array(BigUint64Array.of(BigInt(end)).buffer) },
  ];
}

export function applying(patches: Patch[]): TransformStream<Uint8Array, Uint8Array> {
  let position = 0;
  return new TransformStream({
    transform(chunk, controller) {
      for (const { offset, bytes } of patches) {
        const at = offset - position;
        const part = bytes.subarray(Math.max(-at, 0), Math.max(chunk.length - at, 0));
        if (part.length > 0) chunk.set(part, Math.max(at, 0));
      }
      position += chunk.length;
      controller.enqueue(chunk);
    },
  });
}

async function textOfToken(file: PagedFile, sections: Section[], id: number): Promise<string> {
  for (const section of sections) {
    if (section.kind === SectionKind.sentencePiece) {
      const pieces = fieldsOf(await contentOf(file, section));
      for (let index = 0; index < id; index++) pieces.next();
      const [piece] = pieces;
      return new TextDecoder().decode(piece && valuesOf(new BinaryReader(piece.raw).bytes(), 1)[0]);
    }
    if (section.kind === SectionKind.zippedTokenizer) {
      // Its size comes first.
      const zipped = new Blob([(await contentOf(file, section)).subarray(8)]).stream();
      const json = new Response(zipped.pipeThrough(new DecompressionStream("deflate")));
      const special: { id: number; content: string }[] = (await json.json()).added_tokens ?? [];
      return special.find((token) => token.id === id)?.content ?? "";
    }
  }
  return "";
}

/** The token that LiteRT-LM puts before each prompt, as text. Empty where there is none. */
export async function startTokenOf(file: PagedFile, sections: Section[]): Promise<string> {
  const [token] = valuesOf(await contentOf(file, metadataSection(sections)), START_TOKEN);
  const [ids] = valuesOf(valuesOf(token, 1)[0], 1);
  if (ids) return textOfToken(file, sections, new BinaryReader(ids).int32());
  return new TextDecoder().decode(valuesOf(token, 2)[0]);
}
