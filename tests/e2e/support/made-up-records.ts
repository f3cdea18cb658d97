// Run records of a fleet that we lack, with its usual troubles. The same arguments give the same.

const QUANTS = [
  ["Q2_K", 3.2, 0.91],
  ["Q4_0", 4.6, 0.96],
  ["Q4_K_M", 4.9, 0.97],
  ["Q8_0", 8.5, 0.99],
  ["F16", 16, 1],
];
const BROWSERS = ["chromium", "firefox"];
const BACKENDS = ["webgpu", "cpu"];

function armAt(index) {
  const [quant, bits, agreement] = QUANTS[Math.floor(index / 4) % QUANTS.length];
  const millions = 135 * (1 + Math.floor(index / 20) ** 1.5);
  const model = `hf:example/model-${Math.round(millions)}M-GGUF/model-${Math.round(millions)}M-${quant}.gguf`;
  const [browser, backend] = [BROWSERS[(index >> 1) % 2], BACKENDS[index % 2]];
  return {
    agreement,
    subject: {
      arm: `${model}/${browser}/${backend}`,
      model,
      quant,
      browser,
      backend,
      format: "gguf",
      bits_per_weight: bits,
      model_bytes: Math.round((millions * 1e6 * bits) / 8),
      model_sha256: String(index >> 2).padStart(64, "5"),
      engine: "llama.cpp",
      engine_sha256: "e".repeat(64),
      workload_sha256: "a".repeat(64),
      build_config: "Release",
      buildType: "jspi",
      browser_version: "150.0",
      max_tokens: 128,
      sdk: "llama.cpp C API",
      glue_lines: 900,
      streaming: "possible; not in this glue",
      cancellation: "by ending the worker",
      caveats: "WebGPU needs shader-f16; 4 GiB wasm heap",
    },
  };
}

export function* madeUpRecords({
  name = "made-up",
  arms = 8,
  classes = 2,
  rounds = 6,
  runs = 4,
  day = 1,
}) {
  let seed = day;
  const noise = () => {
    seed = (seed * 48271) % 2147483647;
    return 1 + 0.04 * (seed / 2147483647 - 0.5);
  };
  for (let kind = 1; kind <= classes; kind++) {
    for (let position = 1; position <= arms * rounds; position++) {
      const round = Math.ceil(position / arms);
      const index = (position + (arms > 2 ? round : 0)) % arms;
      const { subject, agreement } = armAt(index);
      const heat = 1 - Math.exp((-3 * position) / (arms * rounds));
      const job = {
        ...subject,
        campaign: name,
        campaign_key: `${name} ${day}`,
        engine_version: `v0.${8 + Math.floor(day / 3)}.0`,
        device: `bench-${kind}`,
        device_class: `linux/made-up-chip-${kind}/${8 * kind}gb`,
        workload: "chat",
        round,
        position,
        attempt: 1,
        attempt_id: `${day}${String(kind).padStart(3, "0")}${position}`.padStart(32, "0"),
        started_at: new Date(Date.UTC(2026, 10, day) + position * 120_000).toISOString(),
        charging: "yes",
        low_power: "no",
        thermal: "nominal",
        temperature_c: 38 + 14 * heat,
        temperature_after_c: 44 + 14 * heat,
      };
      const onGpu = subject.backend === "webgpu";
      if (subject.model_bytes > kind * 250e6 * (onGpu ? 1 : 1.5)) {
        const failure = {
          status: "failed",
          error_message: "Aborted(OOM): Cannot enlarge memory arrays",
          error_phase: "load",
        };
        const skipped = {
          status: "not_run",
          excluded_reason: "failed_twice",
          error_message: "it failed twice running",
        };
        yield { ...job, ...(round > 2 ? skipped : failure) };
        continue;
      }
      const speed =
        (noise() * (1 - 0.08 * heat) * (1 + day / 50) * (kind + 2) * (onGpu ? 4e9 : 1e9)) /
        subject.model_bytes;
      for (let run = 1; run <= runs; run++) {
        yield {
          ...job,
          run,
          status: "ok",
          regime: run > 1 ? "warm" : ["cold", "first_ever"][Number(round === 1)],
          decode_tok_s: speed * noise(),
          prefill_tok_s: 6 * speed * noise(),
          ...(onGpu && { agreement_rate: index % 13 === 6 ? 0.42 : agreement }),
        };
      }
    }
  }
}

/** As if the campaign had a reference and a duration. Firefox's arms get no quality figure. */
export function withQualityAndLoad(record) {
  if (record.status !== "ok") return record;
  const kl = record.quant === "F16" ? 0 : 4 ** (2.5 - record.bits_per_weight);
  const quality = record.browser !== "firefox" && {
    ...{ kl_divergence: kl, kl_low: kl / 1.2, kl_high: kl * 1.2 },
    ...{ top1_agreement: 1 - kl / 2, top1_low: 1 - kl / 1.8, top1_high: 1 - kl / 2.2 },
    ...{ reference_quant: "F16", reference_sha256: "f".repeat(64) },
  };
  const ratio = record.backend === "cpu" ? 0.95 : 0.7 + record.round / 100;
  const curve = (from, to) => Array.from({ length: 20 }, (_, at) => to + (from - to) * 0.8 ** at);
  const load = record.regime === "warm" && {
    ...{ sustained_ratio: ratio, sustained_step_s: 30 },
    sustained_decode_tok_s: curve(record.decode_tok_s / ratio, record.decode_tok_s),
    sustained_temperature_c: curve(record.temperature_c, 110 - 50 * ratio),
    sustained_memory_bytes: curve(2 * record.model_bytes, 2.2 * record.model_bytes),
  };
  return { ...record, ...quality, ...load };
}

export const asLines = (records) =>
  `${Array.from(records, (record) => JSON.stringify(record)).join("\n")}\n`;
