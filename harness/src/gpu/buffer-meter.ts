/** Close enough for the formats that hold numbers, such as "rgba16float". */
export function bytesOfTexture({ format, width, height, depthOrArrayLayers }: GPUTexture): number {
  const [, channels = "rgba", bits = "8"] = /^([rgba]+)(8|16|32)[a-z]/.exec(format) ?? [];
  return (width * height * depthOrArrayLayers * channels.length * Number(bits)) / 8;
}

/**
 * Adds up the sizes of a page's GPU buffers and textures, in which LiteRT-LM keeps weights. It costs
 * nothing while none is made or destroyed.
 */
export class BufferMeter {
  /** The most that was in them at one time. */
  peakBytes = 0;

  #liveBytes = 0;
  readonly #live = new WeakMap<GPUBuffer | GPUTexture, number>();
  // One that is dropped without destroy() holds its memory until it is collected.
  readonly #dropped = new FinalizationRegistry<number>((size) => {
    this.#liveBytes -= size;
  });

  created(memory: GPUBuffer | GPUTexture, size: number): void {
    this.#live.set(memory, size);
    this.#dropped.register(memory, size, memory);
    this.#liveBytes += size;
    this.peakBytes = Math.max(this.peakBytes, this.#liveBytes);
  }

  destroyed(memory: GPUBuffer | GPUTexture): void {
    this.#liveBytes -= this.#live.get(memory) ?? 0;
    this.#live.delete(memory);
    this.#dropped.unregister(memory);
  }
}
