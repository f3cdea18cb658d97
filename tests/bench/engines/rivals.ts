// Paddock's engine against wllama and native llama.cpp: runs cpu.toml or webgpu.toml on a model.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { paddock, paddockJson } from "./jobs.ts";
import { options, scratch } from "./options.ts";
import { formatInterval, formatRatio, median } from "./statistics.ts";

const file = join(scratch, "rivals.toml");
symlinkSync(options.model, join(scratch, "model.gguf"));
writeFileSync(
  file,
  readFileSync(join(import.meta.dirname, `${options.backend}.toml`), "utf8")
    .replace(/^rounds = \d+/m, `rounds = ${options.rounds}`)
    .replace(/^threads = \d+/gm, `threads = ${options.threads}`)
    .replace(/^max_tokens = \d+/m, `max_tokens = ${options.tokens}`),
);
console.log(await paddock("run", file));

const records = (await paddockJson("runs")).filter(
  ({ counted, regime }) => counted && regime === "warm",
);
const arms = Map.groupBy(records, ({ arm }) => arm);
for (const [arm, [{ engine_version, buildType, n_p_eval }]] of arms) {
  console.log(`${arm}: ${engine_version} (${buildType}), ${n_p_eval} prompt tokens`);
}

/** For each round, the tokens a second from the first to the last, sampling and all. */
function wallRates(arm) {
  const timed = arms.get(arm).filter((run) => run.ttft_ms !== undefined);
  const rate = (run) => (1e3 * run.n_eval) / (run.wallTimeMs - run.ttft_ms);
  const rounds = Map.groupBy(timed, ({ round }) => round);
  return Array.from({ length: options.rounds }, (_, index) =>
    median((rounds.get(index + 1) ?? []).map(rate)),
  );
}

console.log("\nWarm, with 95% intervals:");
for (const rival of ["wllama", "native"]) {
  if (!arms.has("ours") || !arms.has(rival)) {
    console.log(`ours over ${rival}: nothing to compare; see the table above`);
    process.exitCode = 1;
    continue;
  }
  for (const row of await paddockJson("compare", "--baseline", rival)) {
    if (row.arm !== "ours" || row.regime !== "warm") continue;
    const figures = [row.ratio, row.ci_low, row.ci_high];
    const ratio = figures.includes(undefined) ? row.reason : formatInterval(figures);
    console.log(`ours over ${rival}, ${row.metric}: ${ratio}`);
  }
  // wllama's own clock runs on between tokens, and llama.cpp's counters don't.
  console.log(
    `ours over ${rival}, decode by the wall clock: ${formatRatio(wallRates("ours"), wallRates(rival))}`,
  );
}
