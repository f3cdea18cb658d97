// The quality of llama.cpp and llama.cpp-tuned after 4,096 tokens of this manual.
import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { root } from "../e2e/support/lab.ts";
import { divergence, readLogits } from "../e2e/support/logits/read-logits.ts";

const DEPTH = 4096;
const POSITIONS = 128;
const CHARACTERS_PER_TOKEN = 4.5;

const threads = Math.min(availableParallelism(), 8);
const onCpu = (bundle) => ({ bundle, threads });
const onGpu = (bundle) => ({ bundle, onGpu: true });
// The first build also runs the reference. In Firefox, the stock engine's WebGPU is too slow.
const BUILDS = {
  cpu: ["llama.cpp/simd", "llama.cpp-tuned/simd", "llama.cpp-tuned/relaxed"].map(onCpu),
  webgpu: ["llama.cpp/jspi", "llama.cpp-tuned/jspi"].map(onGpu),
  firefox: [
    onCpu("llama.cpp/simd"),
    onCpu("llama.cpp-tuned/relaxed"),
    onGpu("llama.cpp-tuned/jspi"),
  ],
};

const [mode, reference, ...models] = process.argv.slice(2);
const builds = BUILDS[mode];
if (!builds || models.length === 0) {
  console.error(`usage: node ${process.argv[1]} cpu|webgpu|firefox REFERENCE.gguf MODEL.gguf...`);
  process.exit(2);
}

const text = globSync(join(root, "docs/guide/*.md"))
  .sort()
  .map((file) => readFileSync(file, "utf8"))
  .join("\n")
  .slice(0, (DEPTH + POSITIONS) * CHARACTERS_PER_TOKEN);
const arms = models.flatMap((model) => builds.map((build) => ({ model, ...build })));
const tasks = [{ model: reference, ...builds[0] }, ...arms].map((arm) => ({
  ...arm,
  text,
  depth: DEPTH,
  positions: POSITIONS,
}));
const browser = mode === "firefox" ? mode : "chromium";
const [expected, ...measured] = await readLogits(browser, tasks, { patienceMs: 3_600_000 });

const topOf = (logits) => logits.indexOf(logits.reduce((most, logit) => Math.max(most, logit)));
console.log("| Model | Build | KL divergence | Top-1, % |\n|---|---|---:|---:|");
for (const [index, { model, bundle }] of arms.entries()) {
  const mean = (figure) =>
    measured[index].reduce((sum, row, at) => sum + figure(expected[at], row), 0) / POSITIONS;
  const agreement = mean((one, other) => (topOf(one) === topOf(other) ? 100 : 0));
  const figures = [mean(divergence).toPrecision(3), agreement.toFixed(1)];
  console.log(`| ${[basename(model), bundle, ...figures].join(" | ")} |`);
}
