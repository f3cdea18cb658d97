// Quality against a full-precision reference, held against llama.cpp's own tool.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bin, fixture, Lab, root, tomlLines, trainedModel } from "./support/lab.ts";

const QUANTS = ["Q8_0", "Q4_0", "Q2_K"];
const gguf = (quant) => trainedModel(`SmolLM2-135M-Instruct-${quant}.gguf`);
const tables = (heading, list) => list.map((one) => `[[${heading}]]\n${tomlLines(one)}`).join("");

function qualityCampaign(models, arms) {
  return `${tomlLines({ rounds: 1, runs: 2, cooldown: "0s", consistency: false })}
${tables("model", models)}
${tables(
  "arm",
  arms.map((arm) => ({ backend: "cpu", ...arm })),
)}
${tables("workload", [{ prompt: "Hi", max_tokens: 2 }])}`;
}

/** Gives what `llama-perplexity` makes of a quantization, on Paddock's texts. */
function llamaPerplexity(lab) {
  const source = readFileSync(join(root, "coordinator/campaign/spec/quality_texts.cc"), "utf8");
  const texts = lab.write("texts.txt", /R"\((.*)\)"/s.exec(source)[1]);
  const run = (quant, ...more) => {
    const words = ["-m", gguf(quant), "-f", texts, "-c", "128", "--chunks", "8", "-t", "1"];
    const base = ["--kl-divergence-base", join(lab.folder, "logits")];
    const tool = fixture("PADDOCK_TEST_NATIVE_LLAMA", "llama-perplexity");
    const ended = spawnSync(tool, [...words, ...base, ...more], { encoding: "utf8" });
    assert.equal(ended.status, 0, ended.stderr);
    return ended.stdout + ended.stderr;
  };
  run("F16");
  return (quant) => {
    // One token at a time, as arms are fed. A batch may go through kernels that round less.
    const output = run(quant, "--kl-divergence", "-ub", "1");
    const figure = (label) => Number(new RegExp(`${label}: +([\\d.]+)`).exec(output)[1]);
    return { nats: figure("Mean +KLD"), top: figure("Same top p") / 100 };
  };
}

test("each arm is held against its model's reference", async (t) => {
  const lab = new Lab(t);
  const rows = await lab.run(
    qualityCampaign(
      QUANTS.map((name) => ({ name, gguf: gguf(name), reference: gguf("F16") })),
      [
        ...QUANTS.map((model) => ({ name: model, model, engine: "native" })),
        ...["llama.cpp", "wllama"].map((engine) => ({
          name: engine,
          model: "Q4_0",
          engine,
        })),
      ],
    ),
  );
  const of = Object.fromEntries(rows.map((row) => [row.arm, row]));

  await t.test("the figures are those of llama.cpp's own tool, in a page too", () => {
    const theirs = llamaPerplexity(lab);
    for (const quant of QUANTS) {
      const { nats, top } = theirs(quant);
      for (const row of quant === "Q4_0" ? [of[quant], of["llama.cpp"]] : [of[quant]]) {
        const seen = `${row.arm}: ${row.kl_divergence} and ${row.top1_agreement}, not ${nats} and ${top}`;
        t.diagnostic(seen.replace("not", "against"));
        assert.ok(Math.abs(row.kl_divergence - nats) < 0.03 * nats + 0.0003, seen);
        assert.ok(Math.abs(row.top1_agreement - top) < 0.025, seen);
        assert.ok(row.kl_low < nats && nats < row.kl_high, seen);
      }
    }
  });

  await t.test("more bits are closer to the reference", () => {
    assert.ok(of.Q8_0.kl_high < of.Q4_0.kl_low);
    assert.ok(of.Q4_0.kl_divergence < of.Q2_K.kl_divergence);
    assert.ok(of.Q8_0.top1_low > of.Q4_0.top1_high);
  });

  await t.test("an engine that shows no logits says so", () => {
    assert.equal(of.wllama.kl_divergence, undefined);
    assert.deepEqual(
      rows.filter(({ flags }) => flags.includes("quality_unavailable")),
      [of.wllama],
    );
  });

  await t.test("the table lists them", async () => {
    const { stdout } = await lab.paddock("results");
    assert.match(stdout, /Q8_0 +0\.00\d+ \(0\.\d+ to 0\.\d+\) +9\d\.\d% \(.*\) +F16 \w{8}/);
  });
});

test("a page can make the reference, and two engines with its very weights match it", async (t) => {
  const lab = new Lab(t);
  lab.launcher = [
    "bwrap",
    "--dev-bind",
    "/",
    "/",
    "--tmpfs",
    join(bin, "../libexec/paddock/engines"),
  ];
  const reference = fixture("PADDOCK_TEST_ONNX", "tiny.gguf");
  const onnx = fixture("PADDOCK_TEST_ONNX", "tiny/onnx/model.onnx");
  const rows = await lab.run(
    qualityCampaign(
      [{ name: "tiny", gguf: reference, onnx, reference }],
      [{ engine: "llama.cpp" }, { engine: "transformers.js" }],
    ),
  );
  assert.equal(rows.length, 2);
  for (const row of rows) {
    assert.ok(row.kl_divergence < 1e-4 && row.top1_agreement > 0.98, JSON.stringify(row));
  }
});
