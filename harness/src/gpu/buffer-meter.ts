/** Adds up the sizes of a page's GPU buffers. It costs nothing while none is made or destroyed. */
export class BufferMeter {
  /** The most that was in buffers at one time. */
  peakBytes = 0;

  #liveBytes = 0;
  readonly #live = new WeakSet<GPUBuffer>();
  // A buffer that is dropped without destroy() holds its memory until it is collected.
  readonly #dropped = new FinalizationRegistry<number>((size) => {
    this.#liveBytes -= size;
  });

  created(buffer: GPUBuffer): void {
    this.#live.add(buffer);
    this.#dropped.register(buffer, buffer.size, buffer);
    this.#liveBytes += buffer.size;
    this.peakBytes = Math.max(this.peakBytes, this.#liveBytes);
  }

  destroyed(buffer: GPUBuffer): void {
    if (!this.#live.delete(buffer)) return;
    this.#dropped.unregister(buffer);
    this.#liveBytes -= buffer.size;
  }
}
