// An engine that its author adds to a lab, from a folder.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertMeasured, campaign, Lab } from "./support/lab.ts";
import { tiny } from "./support/served-lab.ts";

const manifest = {
  engineVersion: "1.2",
  backends: ["BACKEND_CPU"],
  noForcedDecoding: true,
  integration: { sdk: "my-lib" },
};

const ADAPTER = `import { magicOf } from "./lib/Magic.js";
export default {
  async compile(bundleUrl, { task }) {
    let magic;
    return {
      async loadModel([file]) {
        magic = await magicOf(file);
        return { description: "mine", layers: 1, gpuLayers: 0 };
      },
      async generate(clock) {
        clock.start("prefill");
        let made = 0;
        while (made < task.maxTokens) {
          await new Promise((resolve) => setTimeout(resolve, 2));
          clock.token();
          if (++made === 1) clock.start("decode");
        }
        return { promptTokens: 3, generatedTokens: made, text: magic };
      },
    };
  },
};`;

test("an engine of one's own is added, checked, measured and removed", async (t) => {
  const lab = new Lab(t);
  lab.write("mine/manifest.json", JSON.stringify(manifest));
  lab.write(
    "mine/lib/Magic.js",
    `export const magicOf = (file) => new Promise((resolve) =>
      file.read(0, 4, (bytes) => resolve(String.fromCharCode(...bytes))));`,
  );
  const add = (adapter) => {
    lab.write("mine/adapter.js", adapter);
    return lab.paddock("engines", "add", "mine", "--dir", join(lab.folder, "mine"));
  };
  const check = () => lab.start("engines", "check", "mine", tiny, "--backend", "cpu").ended;

  for (const [from, to, words] of [
    ["./lib/Magic.js", "magic", /adapter\.js can't be imported .* only files of its own folder/],
    ["text: magic", "output: magic", /in what generate\(\) gave, `text` must be a string/],
    ["made < task.maxTokens", "made < 5", /made 5 tokens, and must make all 16/],
    ["text: magic", "text: String(Math.random())", /Two runs gave different text/],
  ]) {
    await add(ADAPTER.replace(from, to));
    const { status, stdout } = await check();
    assert.match(stdout, words);
    assert.equal(status, 1);
  }

  await add(ADAPTER);
  assert.match((await check()).stdout, /read 3 tokens and wrote: GGUF\n.*The engine passed/s);
  const file = campaign({ model: tiny, engine: "mine" });
  const [row] = await lab.run(file);
  assertMeasured(row);
  assert.deepEqual([row.engine_version, row.buildType, row.sdk], ["1.2", "default", "my-lib"]);

  await lab.paddock("engines", "remove", "mine");
  assertMeasured((await lab.json("results"))[0]);
  await lab.refuses(2, /`engine` can't be "mine"/, "run", lab.write("again.toml", file));
  await lab.refuses(2, /no engine "wllama" was added/, "engines", "remove", "wllama");
});
