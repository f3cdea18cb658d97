/** The most that WebGPU allows in one query set. */
const QUERIES_IN_SET = 4096;
const PASSES_IN_SET = QUERIES_IN_SET / 2;
const PASS_BYTES = 16;

// Of GPUBufferUsage and GPUMapMode.
const MAP_READ = 1;
const COPY_SRC = 4;
const COPY_DST = 8;
const QUERY_RESOLVE = 512;

/** Whether what `work` asks of the device is free of errors, which then reach nobody else. */
async function succeeds(device: GPUDevice, work: () => void): Promise<boolean> {
  const filters = ["validation", "out-of-memory", "internal"] as const;
  for (const filter of filters) device.pushErrorScope(filter);
  work();
  const errors = await Promise.all(filters.map(() => device.popErrorScope().catch(() => true)));
  return errors.every((error) => !error);
}

/** A device's timestamp queries. A slot is the two of one pass. */
export class QueryPool {
  readonly #device: GPUDevice;
  readonly #createBuffer: GPUDevice["createBuffer"];
  readonly #sets: GPUQuerySet[] = [];
  #taken = 0;

  /** `createBuffer` is the browser's own, so that reading doesn't count as the engine's memory. */
  constructor(device: GPUDevice, sets: number, createBuffer: GPUDevice["createBuffer"]) {
    this.#device = device;
    this.#createBuffer = createBuffer;
    for (let made = 0; made < sets; made++) this.#addSet();
  }

  /** One that is not valid would spoil the engine's own commands. */
  async #addSet(): Promise<void> {
    let set: GPUQuerySet | undefined;
    const isValid = await succeeds(this.#device, () => {
      set = this.#device.createQuerySet({ type: "timestamp", count: QUERIES_IN_SET });
    }).catch(() => false);
    if (isValid && set) this.#sets.push(set);
  }

  /** Nothing once all are taken. */
  take(): { slot: number; timestampWrites: GPUComputePassTimestampWrites } | undefined {
    const querySet = this.#sets[Math.floor(this.#taken / PASSES_IN_SET)];
    if (!querySet) return undefined;
    const slot = this.#taken++;
    const first = 2 * (slot % PASSES_IN_SET);
    return {
      slot,
      timestampWrites: {
        querySet,
        beginningOfPassWriteIndex: first,
        endOfPassWriteIndex: first + 1,
      },
    };
  }

  /**
   * Gives nanoseconds at 2 × slot and the next, or zeros, and frees all slots. Only those that were
   * submitted may be asked for: a driver may wait for ever for any other.
   */
  async read(slots: number[]): Promise<BigUint64Array> {
    const device = this.#device;
    const size = this.#taken * PASS_BYTES;
    this.#taken = 0;
    const buffers: GPUBuffer[] = [];
    const isValid = await succeeds(device, () => {
      const make = (size: number, usage: number) =>
        this.#createBuffer.call(device, { size, usage });
      const copy = make(size, MAP_READ | COPY_DST);
      const resolved = make(PASSES_IN_SET * PASS_BYTES, QUERY_RESOLVE | COPY_SRC);
      buffers.push(copy, resolved);
      const encoder = device.createCommandEncoder();
      for (const { first, count } of rangesOf(slots)) {
        const set = this.#sets[Math.floor(first / PASSES_IN_SET)] as GPUQuerySet;
        encoder.resolveQuerySet(set, 2 * (first % PASSES_IN_SET), 2 * count, resolved, 0);
        encoder.copyBufferToBuffer(resolved, 0, copy, first * PASS_BYTES, count * PASS_BYTES);
      }
      device.queue.submit([encoder.finish()]);
    });
    const [copy] = buffers;
    try {
      if (!isValid || !copy) return new BigUint64Array();
      await copy.mapAsync(MAP_READ);
      return new BigUint64Array(copy.getMappedRange().slice(0));
    } catch {
      // The device is gone, which the watch reports.
      return new BigUint64Array();
    } finally {
      for (const buffer of buffers) buffer.destroy();
    }
  }
}

/** None goes from one query set into the next. */
function rangesOf(slots: number[]): { first: number; count: number }[] {
  const ranges: { first: number; count: number }[] = [];
  for (const slot of Uint32Array.from(slots).sort()) {
    const last = ranges.at(-1);
    if (last && last.first + last.count === slot && slot % PASSES_IN_SET > 0) last.count++;
    else ranges.push({ first: slot, count: 1 });
  }
  return ranges;
}
