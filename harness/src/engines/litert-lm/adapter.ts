// The adapter for npm's @litert-lm/core, through a conversation: only that streams and counts.

import type * as Library from "@litert-lm/core";
import type { Engine, EngineAdapter, RunClock, Setup, SourceFile } from "../../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "../../base/failure.ts";
import { importScript, request } from "../../base/request.ts";
import { timed } from "../../base/timing.ts";
import { PagedFile } from "../../formats/flat-table.ts";
import { readGraph, readSections, SectionKind } from "../../formats/litertlm-file.ts";
import { contextFor } from "./context.ts";
import { GPU_SETTINGS } from "./gpu-settings.ts";
import { cpuOperationsIn, EngineLog, gpuRunsNothing } from "./log.ts";
import { applying, metadataPatches, startTokenOf } from "./metadata.ts";
import { TokenStream } from "./token-stream.ts";

/** Files for the web hold bare weights, for kernels that are written by hand. */
const HAND_WRITTEN = "tf_lite_artisan_text_decoder";

/** Its loader would call importScripts(), which a module worker refuses. */
async function loadRuntime(library: typeof Library, bundleUrl: string, log: EngineLog) {
  const [script, wasm] = [`${bundleUrl}runtime.js`, `${bundleUrl}runtime.wasm`];
  const source = await (await request("runtime.js", script)).text();
  Object.assign(globalThis, {
    importScripts() {},
    // Abseil's warnings go to `dbg`.
    ModuleFactory: new Function("dbg", `${source}\nreturn ModuleFactory;`)(log.write),
    Module: { locateFile: () => wasm, print: log.write, printErr: log.write },
  });
  const { liteRtLmWasm } = await library.loadLiteRtLm(script).catch(async (error) => {
    // Only a failed request is the lab's fault.
    await request("runtime.wasm", wasm);
    throw error;
  });
  return liteRtLmWasm;
}

/**
 * On the CPU, nothing can read the library's stream until the whole answer is made. So this listens
 * to the callback that fills it.
 */
function listen(wasm: Library.Wasm.LiteRtLmWasm, onPiece: (text: string) => void): void {
  const conversations: Library.Wasm.Conversation = wasm.Conversation.prototype;
  const { sendMessageAsync } = conversations;
  conversations.sendMessageAsync = function (message, callback) {
    return sendMessageAsync.call(this, message, (chunk, isDone, error) => {
      if (chunk) onPiece(textOf(JSON.parse(chunk)));
      callback(chunk, isDone, error);
    });
  };
}

function textOf({ content = "", channels = {} }: Library.Message): string {
  const parts = typeof content === "string" ? [{ text: content }] : content;
  return [...Object.values(channels), ...parts.map((part) => Reflect.get(part, "text"))].join("");
}

async function readModel(model: SourceFile) {
  const file = new PagedFile(model);
  const sections = await readSections(file);
  const models = sections.filter(({ kind }) => kind === SectionKind.tflite);
  const main = models.find(({ modelType }) => ["", "tf_lite_prefill_decode"].includes(modelType));
  return {
    graph: main ? await readGraph(file, main) : { layers: 0, cacheTokens: 0, prefillBatches: [] },
    isHandWritten: models.some(({ modelType }) => modelType === HAND_WRITTEN),
    patches: await metadataPatches(file, sections),
    startToken: await startTokenOf(file, sections),
  };
}

async function streamOf({ name, source }: SourceFile): Promise<ReadableStream<Uint8Array>> {
  if (typeof source !== "string") return source.stream();
  return (await request(name, source, { cache: "no-store" })).body ?? new Blob().stream();
}

async function compile(bundleUrl: string, { backend, task }: Setup): Promise<Engine> {
  const { prompt, depth, maxTokens, options } = task;
  if (typeof prompt !== "string" || depth > 0) {
    throw new Error("LiteRT-LM takes no token ids, so it needs a `prompt` and no `depth`");
  }
  const steps = TokenStream.stepsFor(maxTokens);
  const log = new EngineLog();
  const library: typeof Library = await importScript("litert-lm.js", `${bundleUrl}litert-lm.js`);
  const wasm = await loadRuntime(library, bundleUrl, log);
  let stream: TokenStream | undefined;
  listen(wasm, (text) => stream?.take(text));

  const explain = (cause: unknown, otherwise: Kind): JobFailure => {
    if (cause instanceof JobFailure) return cause;
    const kind = cause instanceof WebAssembly.RuntimeError ? Kind.WASM_TRAP : otherwise;
    const text = [...log.errors.slice(0, 3), messageOf(cause)].join("; ");
    return new JobFailure(kind, `LiteRT-LM: ${text}`, { cause });
  };

  let engine: Library.Engine;
  let contextTokens = 0;
  let message = prompt;

  async function answer(clock: RunClock) {
    // Its GREEDY is not implemented.
    const samplerParams = { type: library.SamplerType.TOP_P, k: 1, p: 1, temperature: 1 };
    const sessionConfig = { samplerParams, maxOutputTokens: steps };
    const conversation = await engine.createConversation({ sessionConfig });
    stream = new TokenStream(clock, maxTokens);
    clock.start("prefill");
    await conversation.sendMessageStreaming(message).pipeTo(new WritableStream());
    stream.end();
    const counters = await conversation.getBenchmarkInfo();
    await conversation.delete();
    return { counters, text: stream.text };
  }

  return {
    async loadModel([model]) {
      if (!model) throw new Error("the job has no model");
      const [found, notLoadingMs] = await timed(() => readModel(model));
      const { graph, isHandWritten, patches, startToken } = found;
      // LiteRT-LM adds it even where the template has written it.
      if (prompt.startsWith(startToken)) message = prompt.slice(startToken.length);
      const chosen = options.max_num_tokens ? Number(options.max_num_tokens) : undefined;
      contextTokens = contextFor(graph, prompt, steps, chosen);
      const { CPU, GPU, GPU_ARTISAN } = library.Backend;
      const kernels = backend === "cpu" ? CPU : isHandWritten ? GPU_ARTISAN : GPU;
      engine = await library.Engine.create({
        model: (await streamOf(model)).pipeThrough(applying(patches)),
        backend: kernels,
        benchmarkEnabled: true,
        mainExecutorSettings: {
          maxNumTokens: contextTokens,
          ...(kernels === GPU && { advancedSettings: GPU_SETTINGS }),
        },
      }).catch((cause) => {
        throw explain(cause, Kind.MODEL_REFUSED);
      });
      const layers = graph.layers + 1;
      const gpuLayers = kernels === CPU || gpuRunsNothing(log.lines) ? 0 : layers;
      return { description: model.name, layers, gpuLayers, notLoadingMs };
    },
    prepare: async () => ({ contextTokens }),
    async generate(clock) {
      const { counters, text } = await answer(clock).catch((cause) => {
        throw explain(cause, Kind.UNSPECIFIED);
      });
      const { lastPrefillTokenCount: promptTokens, lastDecodeTokenCount: made } = counters;
      if (made !== steps) {
        throw new Error(
          `LiteRT-LM stopped after ${made} of ${steps} tokens, with a prompt of ${promptTokens} in a context of ${contextTokens}; if that is full, raise max_num_tokens or shorten the workload`,
        );
      }
      return {
        promptTokens,
        generatedTokens: maxTokens,
        text,
        // Its prefill alone stops short of the prompt's last token, which others count.
        prefillMs: 1000 * counters.timeToFirstTokenInSecond,
        // Its rate is over all steps.
        decodeMs: (1000 * (maxTokens - 1)) / counters.lastDecodeTokensPerSecond,
      };
    },
    async inspect() {
      const isDelegated = engine.settings.backend === library.Backend.GPU;
      return isDelegated ? { cpuOperations: cpuOperationsIn(log.lines) } : {};
    },
  };
}

export default { compile } satisfies EngineAdapter;
