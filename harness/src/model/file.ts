import type { ChunkSink } from "../request.ts";

/** One GGUF file, which an engine reads in pieces and never needs to hold whole. */
export interface ModelFile {
  readonly name: string;
  readonly size: number;
  /** Delivers exactly those bytes, or throws. */
  read(offset: number, length: number, sink: ChunkSink): Promise<void>;
}

/** A file as the job has it. */
export interface SourceFile extends ModelFile {
  /** The same as `read`, for an engine that can't wait for a promise. It blocks the worker. */
  readSync(offset: number, length: number, sink: ChunkSink): void;
}

/** A browser may buffer all of a response, however slowly the page reads it. */
const MAX_PIECE_BYTES = 16 * 2 ** 20;

/** From `start` up to `end` in a file, and from `at` in what is being read. */
export interface Piece {
  start: number;
  end: number;
  at: number;
}

/** Cuts a read into pieces that are small enough to hold. */
export function* piecesOf(offset: number, length: number): Generator<Piece> {
  for (let at = 0; at < length; at += MAX_PIECE_BYTES) {
    yield { start: offset + at, end: offset + Math.min(at + MAX_PIECE_BYTES, length), at };
  }
}
