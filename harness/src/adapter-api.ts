// What Paddock asks of an inference engine. An adapter's default export is an `EngineAdapter`, and
// it runs in a module worker. Leave out what is optional and the engine can't give.
// This file is shipped to the authors of adapters, so it has only types, and imports nothing.

export interface EngineAdapter {
  /** The features that a WebGPU adapter must have, such as "shader-f16". */
  readonly gpuFeatures?: readonly string[];
  /** Whether the engine does its work in a module worker that it starts itself. */
  readonly startsWorker?: boolean;
  /** Fetches and compiles the engine. Its files are in the folder at `bundleUrl`. */
  compile(bundleUrl: string, setup: Setup): Promise<Engine>;
}

export interface Setup {
  manifest: Build & { needs: readonly string[] };
  backend: "cpu" | "webgpu";
  task: Task;
  /** Ends the job from anywhere, for an engine that dies without rejecting its promise. */
  fail: (error: unknown) => void;
}

export interface Build {
  variant: string;
  engineVersion: string;
  buildConfig: string;
}

export interface Task {
  /**
   * Text with the chat template already applied, or a number of fixed tokens. Text gets one BOS if
   * the model wants it. A manifest that needs "text-prompt" always has text, and no depth.
   */
  prompt: string | number;
  /** Fixed tokens that fill the context beforehand. */
  depth: number;
  maxTokens: number;
  threads: number;
  /** Those of the manifest's `options` that the arm sets, by name. A number comes as text. */
  options: Readonly<Record<string, string>>;
}

/**
 * Called in this order: `loadModel` and `prepare` once, and then `generate` and `inspect`, or
 * `force`, or `logits`.
 */
export interface Engine {
  /** As the compiled code states it, whatever its manifest says. */
  readonly build?: Build;
  /** The size of the wasm heap. It never shrinks, so this is its peak so far. */
  heapBytes?(): number;
  /** `files` are the model's tree, in one of the manifest's `formats`, with its main file first. */
  loadModel(files: SourceFile[]): Promise<ModelFacts>;
  /** Makes the context. Its time counts as loading. */
  prepare?(): Promise<{ contextTokens?: number; promptTokenIds?: number[] }>;
  /**
   * Decodes greedily from an empty cache, with nothing kept from an earlier run. It makes
   * `maxTokens` tokens, past any end of text; a run with fewer is never counted.
   */
  generate(clock: RunClock): Promise<Generation>;
  /** Says what the engine chose by itself. It is called after the last run. */
  inspect?(): Promise<GraphFacts>;
  /**
   * Feeds the prompt, and then these tokens one at a time, whatever it would have chosen. Only the
   * built-in engine is given text, which is another engine's output. Without this, the manifest
   * must say `noForcedDecoding`.
   */
  force?(reference: number[] | string): Promise<Choices>;
  /**
   * Evaluates `context` from an empty cache, and then `fed` a token at a time. After each token of
   * `fed`, `see` gets all logits, which need last only for the call. The task only sizes the
   * context. With this, the manifest must say `givesLogits`, and quality can be measured.
   */
  logits?(context: number[], fed: number[], see: (logits: Float32Array) => void): Promise<void>;
}

/**
 * Paddock times every engine by this. A run is "depth" if it has one, "prefill", the first token,
 * "decode", and the other tokens. After a prompt of fixed tokens, decoding starts from the depth
 * again. The clock stands still for that, which may take a second "depth".
 */
export interface RunClock {
  start(step: Step): void;
  /**
   * Call it as soon as each token is known. Where an engine holds some back, `made` says how many
   * there are by now. A run that doesn't tell of its first and its last by themselves has only
   * the engine's own `prefillMs` and `decodeMs`.
   */
  token(made?: number): void;
}

export type Step = "depth" | "prefill" | "decode";

export interface Generation {
  promptTokens: number;
  /** The first one too. */
  generatedTokens: number;
  text: string;
  /** An engine that has `force` must give them. */
  tokenIds?: number[];
  /** By the engine's own counters. Decoding starts after the first token. */
  prefillMs?: number;
  decodeMs?: number;
  /** From an engine that hands each token over only once it has made the next: the second's time. */
  firstTokenHeldMs?: number;
}

/** One file of a model, which an engine can read in pieces and never needs to hold whole. */
export interface ModelFile {
  /** Its path within the model's tree. */
  readonly name: string;
  readonly size: number;
  /** Delivers exactly those bytes, or throws. */
  read(offset: number, length: number, sink: ChunkSink): Promise<void>;
}

/** Takes a piece of some bytes, which lasts only for the call, and the piece's offset among them. */
export type ChunkSink = (chunk: Uint8Array<ArrayBuffer>, offset: number) => void;

export interface SourceFile extends ModelFile {
  /**
   * Its address, or its content if the page has downloaded it. A model's addresses lie in one
   * folder, each at its file's path.
   */
  readonly source: string | Blob;
}

export interface ModelFacts {
  description: string;
  /** The output layer included. */
  layers: number;
  gpuLayers: number;
  /** The weights that stay in the heap. */
  cpuWeightBytes?: number;
  /** How much of `loadModel` was no part of loading, such as compiling the wasm. */
  notLoadingMs?: number;
}

/** Each list has an item for each token that was fed. */
export interface Choices {
  topTokenIds: number[];
  /** The top logit, less that of the token that was fed next. */
  margins: number[];
  /** The standard deviation of all logits. */
  logitDeviations?: number[];
}

export interface GraphFacts {
  flashAttention?: boolean;
  /** With WebGPU, the kinds of operation that the CPU does all the same. */
  cpuOperations?: string[];
}
