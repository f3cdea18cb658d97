// Loads models of growing size into WebGPU with the real programs, and prints the memory that each
// took. Every job is stopped once its model is loaded. Linux only. Run it after deploy/build.sh:
//   node tests/bench/model-loading.ts [--browser NAME] [--variant NAME] [--data DIR] [MODEL...]
// The default models need 20 GB of disk, which --data keeps for the next time.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bin } from "../e2e/support/lab.ts";
import { browserMegabytes } from "./browser-memory.ts";

const MODELS = ["135m/Q8_0", "1b/Q4_0", "1b/F16", "1b/F32"].map((name) => `synthetic:${name}`);
const HEAP_ALLOWANCE_MB = 256;
const SAMPLE_INTERVAL_MS = 100;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    browser: { type: "string", default: "firefox" },
    variant: { type: "string", default: "jspi" },
    data: { type: "string" },
  },
});
const scratch = mkdtempSync(join(tmpdir(), "paddock-loading-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const program = join(bin, "paddock");
const data = options.data ?? join(scratch, "lab");

const paddock = (...args) => JSON.parse(execFileSync(program, ["--data", data, ...args]));

/** Runs a job up to the end of its loading, and gives the browser's peak memory until then. */
async function load(model) {
  const file = join(scratch, "loading.toml");
  const { browser, variant } = options;
  const reference = JSON.stringify(model.includes(":") ? model : resolve(model));
  writeFileSync(
    file,
    `rounds = 1
runs = 1
cooldown = "0s"
consistency = false
allow_software_gpu = true
matrix = { model = ${reference}, backend = "webgpu", browser = "${browser}", variant = "${variant}" }
workload = { prompt_tokens = 128, max_tokens = 128 }
`,
  );
  // Only a terminal is shown a job's phases, and `script` provides one.
  const command = 'stty cols 200; exec "$PROGRAM" --data "$DATA" run "$FILE"';
  const run = spawn("script", ["--quiet", "--flush", "--command", command, "/dev/null"], {
    env: { ...process.env, SHELL: "sh", TERM: "xterm", PROGRAM: program, DATA: data, FILE: file },
    stdio: ["pipe", "pipe", "inherit"],
  });
  let peak = 0;
  let shown = "";
  const sampler = setInterval(() => {
    if (shown.includes(", launch") || shown.includes(", load")) {
      peak = Math.max(peak, browserMegabytes(run.pid));
    }
  }, SAMPLE_INTERVAL_MS);
  let loaded = false;
  run.stdout.on("data", (text) => {
    shown += text;
    if (loaded || !/(prefill|decode) of run/.test(shown)) return;
    loaded = true;
    clearInterval(sampler);
    run.stdin.write("\x03");
  });
  await once(run, "close");
  clearInterval(sampler);
  if (!loaded) throw new Error(`${model} did not load:\n${shown.slice(-2000)}`);
  return peak;
}

console.log(
  "| Model | File | Layers on the GPU | Load | Heap peak | CPU weights | GPU buffers | Browser, less GPU buffers |",
);
console.log("|---|---:|---:|---:|---:|---:|---:|---:|");
for (const model of positionals.length > 0 ? positionals : MODELS) {
  const browserPeak = await load(model);
  const [record] = paddock("runs", "--format", "json");
  const { report } = paddock("attempt", record.attempt_id);
  const { layers, gpu_layers, load_ms } = report.model;
  const [heap, cpuWeights, gpuBuffers] = ["heap_bytes", "cpu_weight_bytes", "gpu_buffer_bytes"].map(
    (field) => Number(report.model[field]) / 1e6,
  );
  // Only a software adapter keeps its buffers in the browser's own memory.
  const beyondBuffers = browserPeak - (report.environment.adapter.software ? gpuBuffers : 0);
  const megabytes = (figure) => `${Math.round(figure)} MB`;
  const cells = [
    `\`${model}\``,
    megabytes(record.model_bytes / 1e6),
    `${gpu_layers} of ${layers}`,
    `${(load_ms / 1000).toFixed(1)} s`,
    ...[heap, cpuWeights, gpuBuffers, beyondBuffers].map(megabytes),
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (!(heap < cpuWeights + HEAP_ALLOWANCE_MB)) {
    console.error(`${model}: the heap is not within ${HEAP_ALLOWANCE_MB} MB of the CPU's weights`);
    process.exitCode = 1;
  }
}
