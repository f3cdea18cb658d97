// What the harness asks of an inference engine. The names of fields are those in page.proto.
// What an engine can't give is optional here, and is then left out.

import type { Backend, EngineManifest } from "../../gen/paddock/v1/engine_pb.js";
import type { Phase } from "../../gen/paddock/v1/page_pb.js";
import type { Workload } from "../../gen/paddock/v1/workload_pb.js";
import type { SourceFile } from "../files/file.ts";

export interface EngineAdapter {
  /** The features that a WebGPU adapter must have. */
  readonly gpuFeatures: readonly string[];
  /** Whether the engine does its work in a module worker that it starts itself. */
  readonly startsWorker?: boolean;
  /** Fetches and compiles the bundle in the folder at `bundleUrl`. */
  compile(bundleUrl: string, setup: Setup): Promise<Engine>;
}

/** What an engine may need to know before it has a model. */
export interface Setup {
  manifest: EngineManifest;
  threads: number;
  workload: Workload;
  prompt: Task["prompt"];
  /** Ends the job from anywhere, for an engine that dies without rejecting its promise. */
  fail: (error: unknown) => void;
}

/** Called in this order: `loadModel` and `prepare` once, then `generate` and `inspect`, or `force`. */
export interface Engine {
  /** As the compiled code states it, whatever its manifest says. */
  readonly build: { variant: string; engineVersion: string; buildConfig: string };
  /** The size of the wasm heap. It never shrinks, so this is its peak so far. */
  heapBytes?(): number;
  /** `files` are the model's tree, in one of the manifest's `formats`, with its main file first. */
  loadModel(files: SourceFile[], backend: Backend): Promise<ModelFacts>;
  prepare(task: Task): Promise<{ contextTokens: number; promptTokenIds?: number[] }>;
  /**
   * `onPhase` hears of depth, prefill and decode as each starts. After a prompt of fixed tokens,
   * decoding starts from the depth again, which may take a second depth phase.
   */
  generate(onPhase: (phase: Phase) => void): Promise<RunFigures>;
  /** Says what the engine chose by itself. It is called after the last run. */
  inspect?(): Promise<GraphFacts>;
  /**
   * Feeds the prompt, and then these tokens one at a time, whatever it would have chosen. Only the
   * built-in engine is given text, which is another engine's output.
   */
  force?(reference: number[] | string): Promise<Choices>;
}

export interface ModelFacts {
  description: string;
  layers: number;
  gpuLayers: number;
  /** The weights that stay in the heap. */
  cpuWeightBytes?: number;
  /** How much of `loadModel` was no part of loading, such as compiling the wasm. */
  notLoadingMs?: number;
}

export interface Task {
  /** Text with the chat template already applied, or a number of fixed tokens. */
  prompt: string | number;
  depth: number;
  maxTokens: number;
  threads: number;
}

export interface Choices {
  topTokenIds: number[];
  margins: number[];
  logitDeviations?: number[];
}

export interface GraphFacts {
  flashAttention?: boolean;
  cpuOperations?: string[];
}

export interface RunFigures {
  tPEvalMs: number;
  nPEval: number;
  tEvalMs: number;
  nEval: number;
  wallTimeMs: number;
  tokenTimesMs?: number[];
  tokenIds?: number[];
  text: string;
}
