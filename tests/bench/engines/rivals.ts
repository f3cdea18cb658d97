// Paddock's engine against wllama and native llama.cpp, in one campaign.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tomlLines } from "../../e2e/support/lab.ts";
import { paddock, paddockJson } from "./jobs.ts";
import { options, scratch } from "./options.ts";
import { formatInterval } from "./statistics.ts";
import { STORY } from "./story.ts";

const { model, backend, threads, rounds, tokens } = options;
const ARMS = {
  ours: { engine: "llama.cpp", browser: "chromium" },
  wllama: { engine: "wllama", browser: "chromium" },
  native: { engine: "native" },
};
const PAIRS = [
  ["ours", "wllama"],
  ["ours", "native"],
];
// This build has wllama's kernels, and so tells what the SIMD ones add. It has one thread.
if (backend === "cpu" && threads === 1) {
  ARMS.portable = { ...ARMS.ours, variant: "jspi" };
  PAIRS.push(["ours", "portable"], ["portable", "wllama"]);
}

const file = join(scratch, "rivals.toml");
const tables = [
  tomlLines({ rounds, cooldown: "2s", consistency: false }),
  ...Object.entries(ARMS).map(
    ([name, arm]) => `[[arm]]\n${tomlLines({ name, model, backend, threads, ...arm })}`,
  ),
  `[[workload]]\n${tomlLines({ prompt: STORY, max_tokens: tokens })}`,
];
writeFileSync(file, tables.join("\n"));
console.log(await paddock("run", file));

const records = (await paddockJson("runs")).filter(
  ({ counted, regime }) => counted && regime === "warm",
);
const arms = Map.groupBy(records, ({ arm }) => arm);
for (const [arm, [{ engine_version, buildType, n_p_eval }]] of arms) {
  console.log(`${arm}: ${engine_version} (${buildType}), ${n_p_eval} prompt tokens`);
}

console.log("\nWarm, with 95% intervals:");
for (const [arm, rival] of PAIRS) {
  const pair = `${arm} over ${rival}`;
  if (!arms.has(arm) || !arms.has(rival)) {
    console.log(`${pair}: nothing to compare; see the table above`);
    process.exitCode = 1;
    continue;
  }
  for (const row of await paddockJson("compare", "--baseline", rival)) {
    if (row.arm !== arm || row.regime !== "warm") continue;
    const figures = [row.ratio, row.ci_low, row.ci_high];
    const ratio = figures.includes(undefined) ? row.reason : formatInterval(figures);
    console.log(`${pair}, ${row.metric}: ${ratio}`);
  }
}
