// The quality of llama.cpp and llama.cpp-tuned after 4,096 tokens of this manual, in Chromium.
import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { root } from "../e2e/support/lab.ts";
import { divergence, readLogits } from "../e2e/support/logits/read-logits.ts";

const DEPTH = 4096;
const POSITIONS = 128;
const CHARACTERS_PER_TOKEN = 4.5;

const [backend, reference, ...models] = process.argv.slice(2);
if (!["cpu", "webgpu"].includes(backend) || models.length === 0) {
  console.error(`usage: node ${process.argv[1]} cpu|webgpu REFERENCE.gguf QUANTIZED.gguf...`);
  process.exit(2);
}

const text = globSync(join(root, "docs/guide/*.md"))
  .sort()
  .map((file) => readFileSync(file, "utf8"))
  .join("\n")
  .slice(0, (DEPTH + POSITIONS) * CHARACTERS_PER_TOKEN);
const onGpu = backend === "webgpu";
const bundles = onGpu
  ? ["llama.cpp/jspi", "llama.cpp-tuned/jspi"]
  : ["llama.cpp/simd", "llama.cpp-tuned/simd", "llama.cpp-tuned/relaxed"];
const arms = models.flatMap((model) => bundles.map((bundle) => ({ model, bundle })));
const threads = onGpu ? 1 : Math.min(availableParallelism(), 8);
const tasks = [{ model: reference, bundle: bundles[0] }, ...arms].map((arm) => ({
  ...arm,
  onGpu,
  threads,
  text,
  depth: DEPTH,
  positions: POSITIONS,
}));
const [expected, ...measured] = await readLogits("chromium", tasks, { patienceMs: 3_600_000 });

const topOf = (logits) => logits.indexOf(logits.reduce((most, logit) => Math.max(most, logit)));
console.log("| Model | Build | KL divergence | Top-1, % |\n|---|---|---:|---:|");
for (const [index, { model, bundle }] of arms.entries()) {
  const mean = (figure) =>
    measured[index].reduce((sum, row, at) => sum + figure(expected[at], row), 0) / POSITIONS;
  const agreement = mean((one, other) => (topOf(one) === topOf(other) ? 100 : 0));
  const figures = [mean(divergence).toPrecision(3), agreement.toFixed(1)];
  console.log(`| ${[basename(model), bundle, ...figures].join(" | ")} |`);
}
