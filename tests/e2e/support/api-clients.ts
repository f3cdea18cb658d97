// Runs the docs' examples with the programs that their readers would use.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bin, root } from "./lab.ts";
import { start } from "./processes.ts";

export const clients = execFileSync(join(root, "tests/fixtures/api-clients.sh"), {
  encoding: "utf8",
});

/** All the code of one language in a Markdown file. */
export function codeIn(file, language) {
  const fenced = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms");
  const blocks = [...readFileSync(file, "utf8").matchAll(fenced)].map(([, code]) => code);
  assert.ok(blocks.length > 0, `${file} has no ${language}`);
  return blocks.join("\n");
}

/** `program` is bash or a Python. */
export function startCode(lab, program, code, cwd = lab.folder) {
  const env = { ...lab.env, PATH: `${bin}:${clients.trim()}:${lab.env.PATH}` };
  const strict = program === "bash" ? ["-e"] : ["-s"];
  return start(lab.test, program, [...strict, "-c", code], { cwd, env });
}

/** Gives what the code printed. It must succeed. */
export async function outputOf(started) {
  const { status, stdout, stderr } = await started.ended;
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Three rounds of each of the two `arms`, and a failure of `failing`. */
export function sampleRecords({ arms, failing, text = "Tides", error = "out of memory", ...all }) {
  const records = [];
  for (let job = 0; job < 6; job++) {
    for (const run of [1, 2, 3, 4]) {
      records.push({
        ...all,
        arm: arms[job % 2],
        quant: ["Q8_0", "Q4_0"][job % 2],
        round: 1 + Math.floor(job / 2),
        position: 1 + job,
        run,
        regime: run === 1 ? "cold" : "warm",
        status: "ok",
        // Only some have a fraction of a second.
        started_at: `2026-03-01T12:0${job}:0${run}${run === 1 ? "" : ".250"}Z`,
        decode_tok_s: 20.5 + 10 * (job % 2) + (job % 3) / 10,
        model_bytes: 5_000_000_000,
        webgpuAvailable: false,
        charging: "yes",
        browser_version: "150.10",
        text,
      });
    }
  }
  records.push({ ...all, arm: failing, status: "failed", charging: "yes", error_message: error });
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}
