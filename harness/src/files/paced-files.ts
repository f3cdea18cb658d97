import type { SourceFile } from "../adapter-api.ts";

const BATCH_BYTES = 32 * 2 ** 20;

/**
 * Holds reads back while the GPU is two batches behind. A browser keeps a copy of all that is
 * written to a queue until the GPU has taken it, and an engine that never waits for the queue while
 * it loads would leave a second copy of the model there.
 */
export function pacedFiles(files: SourceFile[], finishGpuWork: () => Promise<void>): SourceFile[] {
  let batchBytes = 0;
  let previousBatch = Promise.resolve();
  return files.map((file) => ({
    ...file,
    async read(offset, length, sink) {
      if (batchBytes >= BATCH_BYTES) {
        const toAwait = previousBatch;
        previousBatch = finishGpuWork();
        batchBytes = 0;
        await toAwait;
      }
      batchBytes += length;
      await file.read(offset, length, sink);
    },
  }));
}
