// The module that wasm/build.sh makes. wasm/web/bindings.cc is the other side of these types.

import type { Build, Choices, Generation, GraphFacts, ModelFacts } from "../../adapter-api.ts";
import { importScript, request } from "../../base/request.ts";
import type { Reference } from "../../job/quality.ts";
import { growToLimit, needsFixedHeap } from "../fixed-heap.ts";

// In wasm's pages of 64 KiB.
const FIRST_HEAP_PAGES = 256;
const MAX_HEAP_PAGES = 65536;
const HEAP_STEP_PAGES = 4096;

/** A C++ exception. */
export interface Thrown {
  error: "no_gpu" | "load" | "other";
  message: string;
}

/** Under Asyncify, a call that never had to wait gives no promise. */
export type Answer<T> = T | Thrown | Promise<T | Thrown>;

export interface HostFile {
  name: string;
  size: number;
  /** A build without WebGPU can't wait for a promise. */
  read(offset: number, length: number, heapAddress: number): boolean | Promise<boolean>;
}

export interface LlamaModule {
  /** Replaced whenever the heap grows. */
  readonly HEAPU8: Uint8Array;
  buildInfo(): Build;
  setOption(name: string, value: string): Answer<object>;
  loadModel(files: HostFile[], useGpu: boolean): Answer<ModelFacts>;
  prepare(
    prompt: string | number,
    depth: number,
    maxTokens: number,
    threads: number,
  ): Answer<{ contextTokens: number; promptTokenIds: number[] }>;
  generate(
    onStep: (step: 0 | 1 | 2) => void,
    onToken: () => void,
  ): Answer<Omit<Generation, "text"> & { textBytes: Uint8Array }>;
  force(reference: number[] | string): Answer<Choices>;
  logits(context: number[], fed: number[], see: (logits: Float32Array) => void): Answer<object>;
  makeQualityReference(text: string, chunks: number, chunkTokens: number): Answer<Reference>;
  inspect(): Answer<GraphFacts>;
}

export interface ModuleHooks {
  onLog(isError: boolean, line: string): void;
  /** ggml's last words before it aborts. */
  onFatal(message: string): void;
  onHeapExhausted(): void;
  /** Tensors of this many bytes were refused, as 32-bit sizes can't describe their buffers. */
  onBufferTooLarge(bytes: number): void;
  /** Emscripten's own hook. */
  onAbort(reason: unknown): void;
}

/** iOS refuses a shared memory that could grow larger than it has room for. */
function sharedHeap(maximum = MAX_HEAP_PAGES): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: FIRST_HEAP_PAGES, maximum, shared: true });
  } catch (error) {
    if (maximum <= HEAP_STEP_PAGES) throw error;
    return sharedHeap(maximum - HEAP_STEP_PAGES);
  }
}

/** `threads` is for a build with shared memory, which starts them all at once. */
export async function instantiate(
  bundleUrl: string,
  hooks: ModuleHooks,
  threads?: number,
): Promise<LlamaModule> {
  const [script, wasm] = await Promise.all([
    importScript("engine.js", `${bundleUrl}engine.js`),
    request("engine.wasm", `${bundleUrl}engine.wasm`),
  ]);
  return new Promise((resolve, reject) => {
    // Emscripten's own loader falls back in silence from streaming compilation, and only that is
    // cached by browsers.
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ) => {
      WebAssembly.instantiateStreaming(wasm, imports)
        .then(({ instance, module }) => receive(instance, module))
        .catch(reject);
    };
    const pool = threads && {
      helperThreads: threads - 1,
      wasmMemory: needsFixedHeap(threads) ? growToLimit(sharedHeap()) : sharedHeap(),
    };
    script.default({ ...hooks, ...pool, instantiateWasm }).then(resolve, reject);
  });
}
