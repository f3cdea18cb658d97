// The adapter for npm's @wllama/wllama, through its public API.

import type * as Library from "@wllama/wllama";
import type {
  Engine,
  EngineAdapter,
  Generation,
  ModelFile,
  RunClock,
  Setup,
} from "../../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "../../base/failure.ts";
import { importScript, request } from "../../base/request.ts";
import { readGgufHeader, tokenTextOf } from "../../formats/gguf-header.ts";
import { needsFixedHeap, withFixedHeap } from "../fixed-heap.ts";
import { flashAttentionIn, inspectOffload } from "./offload.ts";

/** What wllama logs once its wasm is compiled, which it does as a part of loading. */
const COMPILED_LINE = "Calling wllamaStart...";

/** As much of a Blob as wllama uses. A real one would be a whole copy of the model in the tab. */
function lazyBlob(file: ModelFile, fail: Setup["fail"]): Blob {
  const slice = (start: number, end: number) => ({
    async arrayBuffer() {
      const bytes = new Uint8Array(Math.max(Math.min(end, file.size) - start, 0));
      try {
        await file.read(start, bytes.length, (chunk, at) => bytes.set(chunk, at));
      } catch (error) {
        // wllama would pass on only its text.
        fail(error);
        throw error;
      }
      return bytes.buffer;
    },
  });
  return { size: file.size, slice } as Blob;
}

async function complete(
  wllama: Library.Wllama,
  prompt: string,
  maxTokens: number,
  clock: RunClock,
): Promise<Generation> {
  const chunks: Library.RawCompletionChunk[] = [];
  // wllama hands these to llama.cpp's server as they are, though its types don't list them.
  const serverOptions = { cache_prompt: false, timings_per_token: true, samplers: ["top_k"] };
  let made = 0;
  let firstAt = 0;
  let lastAt = 0;
  clock.start("prefill");
  await wllama.createCompletion({
    prompt,
    max_tokens: maxTokens,
    top_k: 1,
    ignore_eos: true,
    ...serverOptions,
    stream: true,
    onData: (chunk) => {
      chunks.push(chunk);
      // A token that ends inside a character has no chunk, and the last chunk may have no token.
      const before = made;
      made = chunk.timings?.predicted_n ?? made;
      if (made === before) return;
      clock.token(made);
      lastAt = performance.now();
      if (before > 0) return;
      firstAt = lastAt;
      clock.start("decode");
    },
  });
  const totals = chunks.at(-1)?.timings;
  if (!totals) throw new Error("wllama gave no timings");
  if (totals.cache_n > 0) throw new Error(`wllama took ${totals.cache_n} tokens from its cache`);

  // Each poll makes a token and hands over the one before, unless the prompt took several polls.
  // So the tokens come in a step less than its own clock gives for making them.
  const missingMs = totals.predicted_ms - (lastAt - firstAt);
  const second = chunks.find(({ timings }) => timings?.predicted_n === 2)?.timings;
  const heldMs = second?.predicted_ms ?? missingMs;
  const cameLate = made > 1 && missingMs > (second ? heldMs : totals.predicted_ms / (made - 1)) / 2;

  return {
    ...(cameLate ? { firstTokenHeldMs: heldMs } : {}),
    promptTokens: totals.prompt_n,
    generatedTokens: totals.predicted_n,
    prefillMs: totals.prompt_ms,
    decodeMs: totals.predicted_ms,
    text: chunks.map(({ choices }) => choices[0]?.text).join(""),
  };
}

async function compile(bundleUrl: string, setup: Setup): Promise<Engine> {
  const { manifest, backend, fail } = setup;
  const { prompt, depth, maxTokens, threads } = setup.task;
  if (typeof prompt !== "string" || depth > 0) {
    throw new Error("wllama takes no token ids, so its workloads need a `prompt` and no `depth`");
  }

  const library: typeof Library = await importScript("wllama.js", `${bundleUrl}wllama.js`);
  const log: string[] = [];
  const errors: string[] = [];
  let compiledAt: number | undefined;
  const note = (line: unknown) => {
    if (line === COMPILED_LINE) compiledAt = performance.now();
    if (typeof line === "string") log.push(line);
  };
  const warn = (line: unknown) => {
    note(line);
    console.warn(line);
  };
  const error = (problem: unknown) => {
    // After an error of its worker, wllama would wait for ever.
    if (problem instanceof Event) {
      fail(new Error(`wllama's worker failed: ${Reflect.get(problem, "message")}`));
    }
    errors.push(messageOf(problem));
    console.error(problem);
  };
  const wasm = `${bundleUrl}wllama.wasm`;
  const wllama = new library.Wllama(
    { default: wasm },
    {
      logger: { debug: note, log: note, warn, error },
      // Its own cache insists on OPFS, which nothing here uses and Safari under automation may lack.
      cacheManager: {} as Library.CacheManager,
    },
  );
  // By default it would get its Asyncify build from a CDN.
  wllama.setCompat(null);
  if (manifest.variant === "asyncify") {
    const script = await (await request("compat.js", `${bundleUrl}compat.js`)).text();
    const code = needsFixedHeap(threads) ? withFixedHeap(script) : script;
    wllama.setCompat({ wasm, worker: { code } }, "firefox_safari");
    // It takes that build only where it finds no JSPI.
    Reflect.deleteProperty(WebAssembly, "Suspending");
  }

  const explain = (cause: unknown, otherwise: Kind): JobFailure => {
    const trapped = cause instanceof library.WllamaRuntimeError;
    let text = trapped || errors.length === 0 ? messageOf(cause) : errors.slice(0, 5).join("; ");
    // It logs a C++ exception, and then trips over the answer that it didn't get.
    const before = trapped && errors[errors.findIndex((line) => line.includes(cause.message)) - 1];
    if (before) text = `${before}; then ${text}`;
    return new JobFailure(trapped ? Kind.WASM_TRAP : otherwise, `wllama: ${text}`, { cause });
  };

  let withoutBos = prompt;
  return {
    build: {
      variant: wllama.getWorkerResources().compat ? "asyncify" : "jspi",
      engineVersion: `${manifest.engineVersion}+llama.cpp-${library.Wllama.getLibllamaVersion()}`,
      buildConfig: manifest.buildConfig,
    },
    async loadModel(files) {
      const start = performance.now();
      const headers = await Promise.all(files.map(readGgufHeader));
      const [header] = headers;
      if (!header) throw new Error("the job has no model");
      try {
        await wllama.loadModel(
          files.map((file) => lazyBlob(file, fail)),
          {
            n_gpu_layers: backend === "webgpu" ? undefined : 0,
            n_threads: threads,
            // It can't count tokens beforehand. Each but BOS and a leading space has a byte or more.
            n_ctx: new TextEncoder().encode(prompt).length + maxTokens + 3,
            n_parallel: 1,
            swa_full: false,
            warmup: false,
          },
        );
        // It doesn't throw when llama.cpp refuses the model.
        if (!(wllama.getLoadedContextInfo().n_vocab > 0)) throw new Error("no model was loaded");
      } catch (cause) {
        throw explain(cause, Kind.MODEL_REFUSED);
      }
      if (wllama.getNumThreads() !== threads) {
        throw new Error(`wllama can't use ${threads} threads in this browser`);
      }
      // wllama adds BOS even where the template has written it.
      const bos = wllama.mustAddBosToken() ? tokenTextOf(header, wllama.getBOS()) : "";
      if (prompt.startsWith(bos)) withoutBos = prompt.slice(bos.length);
      const { hparams, meta } = wllama.getModelMetadata();
      const tensors = headers.flatMap((part) => part.tensors);
      return {
        description: `${meta["general.architecture"]} ${meta["general.size_label"] ?? ""}`.trim(),
        ...inspectOffload(log, tensors, hparams.nLayer),
        notLoadingMs: (compiledAt ?? start) - start,
      };
    },
    prepare: async () => ({ contextTokens: wllama.getLoadedContextInfo().n_ctx }),
    inspect: async () => flashAttentionIn(log),
    generate: (clock) =>
      complete(wllama, withoutBos, maxTokens, clock).catch((cause) => {
        throw explain(cause, Kind.UNSPECIFIED);
      }),
  };
}

export default {
  gpuFeatures: ["shader-f16"],
  startsWorker: true,
  compile,
} satisfies EngineAdapter;
