import type { ChunkSink } from "../base/request.ts";

/** One file of a model, which an engine reads in pieces and never needs to hold whole. */
export interface ModelFile {
  /** Its path within the model's tree. */
  readonly name: string;
  readonly size: number;
  /** Delivers exactly those bytes, or throws. */
  read(offset: number, length: number, sink: ChunkSink): Promise<void>;
}

/** A file as the job has it. */
export interface SourceFile extends ModelFile {
  /** Its address on the agent, or its content. Another worker can open it by this. */
  readonly source: string | Blob;
}
