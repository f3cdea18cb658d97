import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { Kind } from "../../../../harness/src/base/failure.ts";
import {
  applying,
  metadataPatches,
  startTokenOf,
} from "../../../../harness/src/engines/litert-lm/metadata.ts";
import { blobFile } from "../../../../harness/src/files/blob-file.ts";
import { PagedFile } from "../../../../harness/src/formats/flat-table.ts";
import { readSections, SectionKind } from "../../../../harness/src/formats/litertlm-file.ts";
import { assertFails } from "../../support.ts";

const SECTION_BYTES = 1024;

/** A protobuf field of under 128 bytes. */
const field = (number: number, content: string | Uint8Array) =>
  Buffer.concat([Buffer.of((number << 3) | 2, content.length), Buffer.from(content)]);

function fileOf(metadata: Uint8Array, kind = 0, tokenizer: Uint8Array = Buffer.of()) {
  const bytes = new Uint8Array(3 * SECTION_BYTES);
  const sections = [metadata, tokenizer].map((content, index) => {
    const start = (index + 1) * SECTION_BYTES;
    bytes.set(content, start);
    const place = { start, end: start + content.length, placeOfEnd: 8 * index };
    return { kind: index === 0 ? SectionKind.metadata : kind, modelType: "", ...place };
  });
  return [new PagedFile(blobFile(new Blob([bytes]), "m")), sections] as const;
}

test("the start token's text is found, also where the file gives only its id", async () => {
  const byId = field(1, field(1, field(1, Buffer.of(1))));
  const pieces = Buffer.concat(["<pad>", "<bos>"].map((text) => field(1, field(1, text))));
  const json = deflateSync(JSON.stringify({ added_tokens: [{ id: 1, content: "<begin>" }] }));
  const zipped = Buffer.concat([Buffer.alloc(8), json]);
  assert.equal(await startTokenOf(...fileOf(field(1, field(2, "<s>")))), "<s>");
  assert.equal(await startTokenOf(...fileOf(byId, SectionKind.sentencePiece, pieces)), "<bos>");
  assert.equal(await startTokenOf(...fileOf(byId, SectionKind.zippedTokenizer, zipped)), "<begin>");
  assert.equal(await startTokenOf(...fileOf(field(7, "template"))), "");
});

test("the template and the stop tokens are replaced, and the rest stays", async () => {
  const kept = Buffer.concat([field(1, field(2, "<s>")), Buffer.of(5 << 3, 99)]);
  const old = Buffer.concat([field(2, field(2, "STOP")), kept, field(7, "TEMPLATE")]);
  const [metadata, end] = await metadataPatches(...fileOf(old));
  assert.ok(metadata && end);
  const bytes = Buffer.from(metadata.bytes);
  assert.deepEqual(bytes.subarray(0, kept.length), kept);
  assert.doesNotMatch(bytes.toString(), /STOP|TEMPLATE/);
  assert.equal(Buffer.from(end.bytes).readUInt32LE(), SECTION_BYTES + bytes.length);
});

test("a patch is applied however the stream is cut", async () => {
  const patch = { offset: 2, bytes: Buffer.from("ABCD") };
  for (const pieces of [["01234567"], ["0", "12", "34", "567"], ["01", "2345", "67"]]) {
    const stream = new ReadableStream({
      start(controller) {
        for (const piece of pieces) controller.enqueue(new TextEncoder().encode(piece));
        controller.close();
      },
    });
    assert.equal(await new Response(stream.pipeThrough(applying([patch]))).text(), "01ABCD67");
  }
});

test("a file that is cut short or is no model is refused", async () => {
  const read = (text: string) => readSections(new PagedFile(blobFile(new Blob([text]), "m")));
  await assertFails(() => read("<!doctype html>"), Kind.MODEL_REFUSED, /no \.litertlm file/);
  await assertFails(() => read("LITERTLM"), Kind.MODEL_REFUSED, /m is cut short/);
});
