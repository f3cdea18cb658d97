// What every benchmark in this folder takes. They need Linux, Chromium, Node and a built build/.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = `usage: node ${process.argv[1]} MODEL [--backend cpu|webgpu] [--threads N] [--rounds N] [--runs N] [--tokens N]`;

function parse() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      backend: { type: "string", default: "cpu" },
      threads: { type: "string", default: "1" },
      rounds: { type: "string", default: "10" },
      // In each browser, for transformers-cost.ts and litert-cost.ts.
      runs: { type: "string", default: "6" },
      tokens: { type: "string", default: "128" },
    },
  });
  const { backend } = values;
  const [threads, rounds, runs, tokens] = ["threads", "rounds", "runs", "tokens"].map((name) =>
    Number(values[name]),
  );
  if (positionals.length !== 1 || !["cpu", "webgpu"].includes(backend)) throw new Error(USAGE);
  if (!(threads >= 1 && rounds >= 3 && runs >= 2 && tokens >= 2)) {
    throw new Error("it takes at least 1 thread, 3 rounds, 2 runs and 2 tokens");
  }
  return {
    model: resolve(positionals[0]),
    backend,
    threads: backend === "cpu" ? threads : 1,
    rounds,
    runs,
    tokens,
  };
}

function parseOrExit() {
  try {
    return parse();
  } catch (error) {
    console.error(error.message);
    process.exit(2);
  }
}

export const options = parseOrExit();

export const scratch = mkdtempSync(join(tmpdir(), "paddock-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
