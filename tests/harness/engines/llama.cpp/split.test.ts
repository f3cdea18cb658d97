import assert from "node:assert/strict";
import { test } from "node:test";
import type { ModelFile } from "../../../../harness/src/adapter-api.ts";
import { Kind } from "../../../../harness/src/base/failure.ts";
import { addressableFiles } from "../../../../harness/src/engines/llama.cpp/split.ts";
import { assertFails } from "../../support.ts";
import { stampedModel } from "./stamped-model.ts";

/** The stamped model, with another size or with its first bytes edited. */
function altered({ size, edit }: { size?: number; edit?: (bytes: Buffer) => void }): ModelFile {
  const [file] = stampedModel(false);
  assert.ok(file);
  return {
    name: "m.gguf",
    size: size ?? file.size,
    async read(offset, length, sink) {
      const bytes = Buffer.alloc(length);
      file.fill(bytes, offset);
      if (offset === 0) edit?.(bytes);
      sink(bytes, 0);
    },
  };
}

test("files under 4 GiB reach llama.cpp as they are, unread", async () => {
  const files = [{ name: "m.gguf", size: 2 ** 32 - 1, read: () => assert.fail("it was read") }];
  assert.equal(await addressableFiles(files), files);
});

test("a large file that is damaged is the model's fault", async () => {
  const refused = (file: ModelFile, reason: RegExp) =>
    assertFails(() => addressableFiles([file]), Kind.MODEL_REFUSED, reason);
  await refused(altered({ edit: (bytes) => bytes.write("HTML") }), /doesn't start with GGUF/);
  await refused(altered({ size: 2 ** 32 }), /out of place/);
  const firstKeyLength = 24;
  await refused(
    altered({ edit: (bytes) => bytes.writeUInt32LE(2 ** 31, firstKeyLength) }),
    /header doesn't end/,
  );
});

test("one tensor of 4 GiB is out of memory", async () => {
  const work = () => addressableFiles([altered({ size: 10e9 })]);
  await assertFails(work, Kind.OUT_OF_MEMORY, /output_norm\.weight has \d+ bytes/);
});
