// The adapter for Paddock's own engine, in wasm/.

import type { EngineAdapter, ModelFile, Setup, SourceFile } from "../../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "../../base/failure.ts";
import { BlockingReader } from "../../files/blocking-reader.ts";
import type { ReferenceEngine } from "../../job/quality.ts";
import { needsFixedHeap } from "../fixed-heap.ts";
import {
  type Answer,
  type HostFile,
  instantiate,
  type ModuleHooks,
  type Thrown,
} from "./module.ts";
import { addressableFiles } from "./split.ts";

const STEPS = ["depth", "prefill", "decode"] as const;
const KIND_OF_THROWN = {
  no_gpu: Kind.NO_USABLE_GPU,
  load: Kind.MODEL_REFUSED,
  other: Kind.UNSPECIFIED,
} satisfies Record<Thrown["error"], Kind>;

const MAX_HEAP_BYTES = 2 ** 32;

const gib = (bytes: number) => `${(bytes / 2 ** 30).toFixed(1)} GiB`;

/** Fails before any of the model is read. */
function requireRoomInHeap(files: ModelFile[]): void {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes < MAX_HEAP_BYTES) return;
  const message = `the model has ${gib(bytes)}, and a wasm heap holds 4`;
  throw new JobFailure(Kind.OUT_OF_MEMORY, message);
}

async function compile(
  bundleUrl: string,
  { manifest, backend, task, fail }: Setup,
): Promise<ReferenceEngine> {
  const { prompt, depth, maxTokens, threads } = task;
  let shortage = "";
  let lastWords = "";
  let readError: unknown;

  // llama.cpp blames the model for a failed read or a full heap, so what was seen here comes first.
  const explain = (error: unknown): unknown => {
    if (readError) return readError;
    if (!shortage) return error;
    return new JobFailure(Kind.OUT_OF_MEMORY, `${shortage}: ${messageOf(error)}`, { cause: error });
  };

  const hooks: ModuleHooks = {
    onLog: (isError, line) => (isError ? console.error(line) : console.warn(line)),
    onFatal: (message) => {
      lastWords = message;
    },
    onHeapExhausted: () => {
      shortage = `the wasm heap could not grow from ${Math.round(module.HEAPU8.length / 2 ** 20)} MiB`;
    },
    onBufferTooLarge: (bytes) => {
      shortage = `${gib(bytes)} of tensors are more than 32-bit wasm can allocate`;
    },
    // An abort in one of WebGPU's callbacks rejects no promise of ours.
    onAbort: (reason) => {
      const detail = lastWords || String(reason ?? "") || "no reason given";
      fail(explain(new JobFailure(Kind.WASM_TRAP, `the engine aborted: ${detail}`)));
    },
  };
  // The build with threads has no way to suspend.
  const reader = manifest.needs.includes("shared-memory") ? new BlockingReader() : undefined;
  const [module] = await Promise.all([
    instantiate(bundleUrl, hooks, reader && threads),
    reader?.ready,
  ]);

  const call = async <T extends object>(enter: () => Answer<T>): Promise<T> => {
    try {
      const answer = await enter();
      if ("error" in answer) throw new JobFailure(KIND_OF_THROWN[answer.error], answer.message);
      shortage = "";
      return answer;
    } catch (error) {
      throw explain(error);
    }
  };

  for (const [name, value] of Object.entries(task.options)) {
    await call(() => module.setOption(name, value));
  }

  const hostFile = (file: ModelFile): HostFile => ({
    name: file.name,
    size: file.size,
    async read(offset, length, heapAddress) {
      try {
        await file.read(offset, length, (chunk, at) => module.HEAPU8.set(chunk, heapAddress + at));
        return true;
      } catch (error) {
        readError ??= error;
        return false;
      }
    },
  });

  const loadBlocking = (files: SourceFile[], reader: BlockingReader) => {
    const parts = files.map(
      (file): HostFile => ({
        name: file.name,
        size: file.size,
        read: (offset, length, address) =>
          reader.read(file, offset, length, module.HEAPU8.buffer as SharedArrayBuffer, address),
      }),
    );
    return call(() => module.loadModel(parts, false)).finally(() => reader.close());
  };

  return {
    build: module.buildInfo(),
    // The size of a fixed heap says nothing of its peak.
    ...(!needsFixedHeap(threads) && { heapBytes: () => module.HEAPU8.length }),
    async loadModel(files) {
      if (backend === "cpu") requireRoomInHeap(files);
      if (reader) return loadBlocking(files, reader);
      const parts = await addressableFiles(files);
      return call(() => module.loadModel(parts.map(hostFile), backend === "webgpu"));
    },
    prepare: () => call(() => module.prepare(prompt, depth, maxTokens, threads)),
    async generate(clock) {
      const { textBytes, ...generation } = await call(() =>
        module.generate((step) => clock.start(STEPS[step]), clock.token),
      );
      // Bytes that aren't UTF-8 become U+FFFD.
      return { ...generation, text: new TextDecoder().decode(textBytes) };
    },
    inspect: () => call(() => module.inspect()),
    force: (reference) => call(() => module.force(reference)),
    logits: async (...work) => void (await call(() => module.logits(...work))),
    makeQualityReference: (...task) => call(() => module.makeQualityReference(...task)),
  };
}

export default { gpuFeatures: ["shader-f16"], compile } satisfies EngineAdapter;
