// As much of WebGPU as the harness touches. Node has none.

export class FakeOutOfMemoryError extends Error {}

export class FakeDevice extends EventTarget {
  readonly queue = new GPUQueue();
  lose: (info: { reason: string; message: string }) => void = () => {};
  readonly lost = new Promise((resolve) => {
    this.lose = resolve;
  });
  readonly limits = { maxBufferSize: 1000 };
  destroyed = false;
  #pendingErrors: Error[] = [];

  /** As in a browser, the error is not heard of until the GPU has been waited for. */
  raise(error: Error): void {
    this.#pendingErrors.push(error);
  }

  createBuffer({ size }: { size: number }): GPUBuffer {
    return Object.assign(new GPUBuffer(), { size });
  }

  createTexture({ size: [width, height], format }: { size: number[]; format: string }): GPUTexture {
    return Object.assign(new GPUTexture(), { width, height, depthOrArrayLayers: 1, format });
  }

  pushErrorScope(): void {}

  async popErrorScope(): Promise<null> {
    for (const error of this.#pendingErrors.splice(0)) {
      this.dispatchEvent(Object.assign(new Event("uncapturederror"), { error }));
    }
    return null;
  }

  destroy(): void {
    this.destroyed = true;
    this.lose({ reason: "destroyed", message: "" });
  }
}

export interface FakeAdapterOptions {
  info?: Partial<GPUAdapterInfo>;
  features?: string[];
}

/** Installs fresh globals, whose navigator.gpu offers that adapter, or none for null. */
export function installWebGpu(options: FakeAdapterOptions | null): void {
  // A class of its own each time, so that one test's wrappers don't reach the next.
  class Device extends FakeDevice {}
  class FakeBuffer {
    async mapAsync(): Promise<void> {}
    destroy(): void {}
  }
  class FakeTexture {
    destroy(): void {}
  }
  class FakeAdapter {
    info = options?.info ?? { vendor: "nvidia", architecture: "hopper" };
    features = new Set(options?.features ?? ["shader-f16"]);
    limits = { maxBufferSize: 2 ** 32 };
    async requestDevice() {
      return new Device();
    }
  }
  class FakeQueue {
    submit(_commands: object[]): void {}
    async onSubmittedWorkDone(): Promise<void> {}
  }
  Object.assign(globalThis, {
    GPUAdapter: FakeAdapter,
    GPUBuffer: FakeBuffer,
    GPUDevice: Device,
    GPUQueue: FakeQueue,
    GPUTexture: FakeTexture,
    GPUOutOfMemoryError: FakeOutOfMemoryError,
  });
  Object.assign(navigator, { gpu: { requestAdapter: async () => options && new FakeAdapter() } });
}

export async function openDevice(): Promise<FakeDevice> {
  const adapter = await navigator.gpu.requestAdapter();
  const device: unknown = await adapter?.requestDevice();
  if (!(device instanceof FakeDevice)) throw new Error("no device");
  return device;
}
