// What every benchmark in this folder takes. They need Linux, Chromium, Node and a built build/.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = `usage: node ${process.argv[1]} MODEL [--backend cpu|webgpu] [--threads N] [--rounds N] [--tokens N]`;

function parse() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      backend: { type: "string", default: "cpu" },
      threads: { type: "string", default: "1" },
      rounds: { type: "string", default: "10" },
      tokens: { type: "string", default: "128" },
    },
  });
  const { backend } = values;
  const [threads, rounds, tokens] = [values.threads, values.rounds, values.tokens].map(Number);
  if (positionals.length !== 1 || !["cpu", "webgpu"].includes(backend)) throw new Error(USAGE);
  if (!(threads >= 1 && rounds >= 3 && tokens >= 2)) {
    throw new Error("it takes at least 1 thread, 3 rounds and 2 tokens");
  }
  return {
    model: resolve(positionals[0]),
    backend,
    threads: backend === "cpu" ? threads : 1,
    rounds,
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
