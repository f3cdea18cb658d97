type Offsets = Uint32Array | Iterable<number>;

/** Stands in for a compute pass, and gives each dispatch a pass of its own, which can be timed. */
export class SplitPass {
  label: string;

  readonly #begin: (pipeline: GPUComputePipeline | undefined) => GPUComputePassEncoder;
  #pipeline: GPUComputePipeline | undefined;
  /** What sets each bind group and each range of immediates again, in the order last set. */
  readonly #state = new Map<string | number, (pass: GPUComputePassEncoder) => void>();

  constructor(
    label: string,
    begin: (pipeline: GPUComputePipeline | undefined) => GPUComputePassEncoder,
  ) {
    this.label = label;
    this.#begin = begin;
  }

  setPipeline(pipeline: GPUComputePipeline): void {
    this.#pipeline = pipeline;
  }

  setBindGroup(
    index: number,
    group: GPUBindGroup | null,
    offsets?: Offsets,
    from = 0,
    count?: number,
  ): void {
    // They may lie in a wasm heap, and be gone by the next dispatch.
    const own =
      offsets instanceof Uint32Array && count !== undefined
        ? [...offsets.subarray(from, from + count)]
        : [...(offsets ?? [])];
    if (group) this.#state.set(index, (pass) => pass.setBindGroup(index, group, own));
    else this.#state.delete(index);
  }

  setImmediates(
    offset: number,
    data: ArrayBuffer | ArrayBufferView,
    from = 0,
    count?: number,
  ): void {
    const unit: number = Reflect.get(data, "BYTES_PER_ELEMENT") ?? 1;
    const bytes = ArrayBuffer.isView(data)
      ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
      : new Uint8Array(data);
    const own = bytes.slice(from * unit, count === undefined ? undefined : (from + count) * unit);
    const range = `${offset}+${own.length}`;
    this.#state.delete(range);
    this.#state.set(range, (pass) => Reflect.get(pass, "setImmediates").call(pass, offset, own));
  }

  dispatchWorkgroups(x: number, y?: number, z?: number): void {
    const pass = this.#open();
    pass.dispatchWorkgroups(x, y, z);
    pass.end();
  }

  dispatchWorkgroupsIndirect(buffer: GPUBuffer, offset: number): void {
    const pass = this.#open();
    pass.dispatchWorkgroupsIndirect(buffer, offset);
    pass.end();
  }

  // Debug groups can't span passes, and change no result.
  pushDebugGroup(): void {}
  popDebugGroup(): void {}
  insertDebugMarker(): void {}
  end(): void {}

  #open(): GPUComputePassEncoder {
    const pass = this.#begin(this.#pipeline);
    if (this.#pipeline) pass.setPipeline(this.#pipeline);
    for (const restore of this.#state.values()) restore(pass);
    return pass;
  }
}
