// The adapter for npm's @huggingface/transformers, through its public API.

import type * as Library from "@huggingface/transformers";
import type { Engine, EngineAdapter, Setup, SourceFile, Task } from "../../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "../../base/failure.ts";
import { importScript, request } from "../../base/request.ts";
import { sleep } from "../../base/timing.ts";
import { DEPTH_SEED, fixedTokens, PROMPT_SEED } from "../tokens.ts";
import { Decoder, type Work } from "./decoder.ts";
import { cpuOperationsIn, LogTap } from "./placement.ts";

const MODEL = "model";
const FOLDER = `/models/${MODEL}/`;
/** A second load of more could end a tab that had room for the first. */
const MAX_RELOADED_BYTES = 2 ** 29;
/** The agent reads the browser's peak after the last run, and a second load must not add to it. */
const MEMORY_READING_MS = 200;

/** Left alone, it would take the runtime from a CDN, and keep all in the browser's storage. */
function configure({ env }: typeof Library, runtimeUrl: string, threads: number): void {
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true });
  Object.assign(env, { useBrowserCache: false, useWasmCache: false, localModelPath: "/models/" });
  const wasmPaths = { mjs: `${runtimeUrl}.mjs`, wasm: `${runtimeUrl}.wasm` };
  Object.assign(env.backends.onnx.wasm ?? {}, { wasmPaths, numThreads: threads });
}

function serve({ env }: typeof Library, files: SourceFile[], fail: Setup["fail"]): void {
  env.fetch = async (url: string | URL) => {
    const path = String(url).replace(/\/+/g, "/");
    const file = files.find(({ name }) => path === FOLDER + name);
    if (!file) return new Response(null, { status: 404 });
    if (typeof file.source !== "string") return new Response(file.source);
    return request(file.name, file.source, { cache: "no-store" }).catch((error) => {
      // The library would say that the model lacks the file.
      fail(error);
      throw error;
    });
  };
}

/** A `dtype` would only pick the graph's file, so the file is named outright. */
function optionsFor([graph, ...others]: SourceFile[], backend: Setup["backend"]) {
  const [, subfolder = "", model_file_name] =
    /^(?:(.*)\/)?(.*)\.onnx$/.exec(graph?.name ?? "") ?? [];
  const externalData = others
    .filter(({ name }) => graph && name.startsWith(graph.name))
    .map(({ name }) => ({ path: name.slice(name.lastIndexOf("/") + 1), data: name }));
  return {
    subfolder,
    model_file_name,
    dtype: "fp32",
    device: backend === "webgpu" ? "webgpu" : "wasm",
    use_external_data_format: false,
    session_options: { externalData },
  } as const;
}

async function requireHalfFloats(graph: string): Promise<void> {
  if (!/fp?16\.onnx$/.test(graph)) return;
  if ((await navigator.gpu.requestAdapter())?.features.has("shader-f16")) return;
  throw new JobFailure(
    Kind.NO_USABLE_GPU,
    `the WebGPU adapter lacks shader-f16, which ${graph} needs`,
  );
}

function workFor(task: Task, tokenizer: Library.PreTrainedTokenizer, vocabulary: number): Work {
  const { prompt, depth, maxTokens } = task;
  const bos =
    tokenizer.encode("")[0] === tokenizer.bos_token_id ? tokenizer.bos_token_id : undefined;
  const fixed = (count: number, seed: number) => fixedTokens(count, seed, vocabulary, bos);
  const rewinds = typeof prompt === "number";
  const tokens = rewinds
    ? fixed(prompt, PROMPT_SEED)
    : tokenizer.encode(prompt, { add_special_tokens: false });
  if (bos !== undefined && tokens[0] !== bos) tokens.unshift(bos);
  return { prompt: tokens, depth: fixed(depth, DEPTH_SEED), maxTokens, rewinds };
}

async function load(library: typeof Library, files: SourceFile[], { backend, task }: Setup) {
  if (backend === "webgpu") await requireHalfFloats(files[0]?.name ?? "");
  const options = optionsFor(files, backend);
  const [tokenizer, model] = await Promise.all([
    library.AutoTokenizer.from_pretrained(MODEL),
    library.AutoModelForCausalLM.from_pretrained(MODEL, options),
  ]).catch((cause) => {
    throw new JobFailure(Kind.MODEL_REFUSED, `Transformers.js: ${messageOf(cause)}`, { cause });
  });
  const config = Reflect.get(model.config, "text_config") ?? model.config;
  const work = workFor(task, tokenizer, config.vocab_size);
  return { options, tokenizer, model, config, work, decoder: new Decoder(library, model, work) };
}

async function compile(bundleUrl: string, setup: Setup): Promise<Engine> {
  const { backend, task, fail } = setup;
  const log = new LogTap();
  const library: typeof Library = await importScript(
    "transformers.js",
    `${bundleUrl}transformers.js`,
  );
  configure(library, new URL(bundleUrl + backend, location.href).href, task.threads);
  // The runtime is compiled for its first session, which would otherwise count as loading.
  await library.topk(library.zeros([1]).to("float32"), 1);
  if (library.env.backends.onnx.wasm?.numThreads !== task.threads) {
    throw new Error(`Transformers.js can't use ${task.threads} threads in this browser`);
  }

  let loaded: Awaited<ReturnType<typeof load>>;
  let modelBytes = 0;
  return {
    async loadModel(files) {
      serve(library, files, fail);
      modelBytes = files.reduce((sum, { size }) => sum + size, 0);
      loaded = await load(library, files, setup);
      const { model_type, num_hidden_layers, n_layer } = loaded.config;
      const layers = (num_hidden_layers ?? n_layer ?? 0) + 1;
      return { description: model_type, layers, gpuLayers: backend === "webgpu" ? layers : 0 };
    },
    prepare: async () => ({ promptTokenIds: loaded.work.prompt }),
    async generate(clock) {
      const tokenIds = await loaded.decoder.generate(clock);
      return {
        promptTokens: loaded.work.prompt.length,
        generatedTokens: tokenIds.length,
        tokenIds,
        text: loaded.tokenizer.decode(tokenIds, { clean_up_tokenization_spaces: false }),
      };
    },
    force: (reference) => loaded.decoder.force(reference as number[]),
    logits: (context, fed, see) => loaded.decoder.logits(context, fed, see),
    async inspect() {
      if (backend === "cpu" || modelBytes > MAX_RELOADED_BYTES) return {};
      // That log has a line for each dispatch too, so it takes a session that never runs.
      const session_options = { ...loaded.options.session_options, logSeverityLevel: 0 as const };
      const options = { ...loaded.options, session_options };
      await loaded.model.dispose();
      await sleep(MEMORY_READING_MS);
      const reload = () => library.AutoModelForCausalLM.from_pretrained(MODEL, options);
      // The runs stand without it.
      return { cpuOperations: cpuOperationsIn(await log.during(reload).catch(() => [])) };
    },
  };
}

export default { compile } satisfies EngineAdapter;
