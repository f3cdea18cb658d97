import assert from "node:assert/strict";
import { test } from "node:test";
import type { Setup } from "../../../harness/src/adapter-api.ts";
import { checkedAdapter } from "../../../harness/src/engines/checked-adapter.ts";

const compile = (engine: unknown) =>
  checkedAdapter({ compile: () => engine }).compile("/", {} as Setup);
const clock = { start() {}, token() {} };

test("each stray field is named, with what it must be", async () => {
  assert.throws(() => checkedAdapter(undefined), /default export is not an object/);
  await assert.rejects(compile({ load() {} }), /`loadModel` must be a function; `generate` must/);
  const generate = () => ({ promptTokens: 1, generatedTokens: 2n, tokenIds: [0.5] });
  const engine = await compile({ loadModel() {}, generate });
  await assert.rejects(engine.loadModel([]), /what loadModel\(\) gave is not an object/);
  await assert.rejects(engine.generate(clock), /`generatedTokens` must .*`text` must .*`tokenIds`/);
});

test("an engine may be a class, and can't slip in what the harness measures", async () => {
  class Own {
    #tokens = 9;
    loadModel() {}
    generate() {}
    prepare() {
      return { contextTokens: this.#tokens, loadMs: 1 };
    }
  }
  const engine = await compile(new Own());
  assert.deepEqual(await engine.prepare?.(), { contextTokens: 9 });
  assert.equal(engine.force, undefined);
});
