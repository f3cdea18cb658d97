// Enough of WebGPU for the real engine to load a stamped model. It notes where each page goes.

import { setImmediate } from "node:timers/promises";
import { PAGE_BYTES } from "./stamped-model.ts";

const LIMITS = {
  // Large enough for ggml's 32-bit sums to wrap around.
  maxBufferSize: 2 ** 32 - 4,
  maxStorageBufferBindingSize: 2 ** 32 - 4,
  minStorageBufferOffsetAlignment: 256,
  minUniformBufferOffsetAlignment: 256,
  maxComputeInvocationsPerWorkgroup: 256,
  maxComputeWorkgroupsPerDimension: 65535,
  maxComputeWorkgroupStorageSize: 32768,
};

/** Takes any call, and gives another of its kind. */
const inert = (): object => new Proxy({}, { get: (_, key) => (key === "then" ? null : inert) });

/** Pages that were neighbours in the model, and were written side by side into one buffer. */
export interface Stretch {
  start: number;
  end: number;
}

export function installRecordingWebGpu() {
  const record = { stretches: [] as Stretch[], finishedBytes: 0 };
  let writtenBytes = 0;
  let submittedBytes = 0;
  let next = { buffer: {}, offset: 0 };

  class Queue {
    writeBuffer(buffer: GPUBuffer, offset: number, data: Uint8Array): void {
      // Smaller writes are the parameters of shaders.
      if (data.length < PAGE_BYTES) return;
      if (offset + data.length > buffer.size) throw new Error("a write runs past its buffer");
      const view = new DataView(data.buffer, data.byteOffset, data.length);
      for (let at = 0; at < data.length; at += PAGE_BYTES) {
        const start = view.getFloat64(at, true);
        const last = record.stretches.at(-1);
        const follows = at > 0 || (next.buffer === buffer && next.offset === offset);
        if (follows && last?.end === start) last.end += PAGE_BYTES;
        else record.stretches.push({ start, end: start + PAGE_BYTES });
      }
      next = { buffer, offset: offset + data.length };
      writtenBytes += data.length;
    }

    submit(): void {
      submittedBytes = writtenBytes;
    }

    /** Work is finished only if the page stops to wait. */
    async onSubmittedWorkDone(): Promise<void> {
      const bytes = submittedBytes;
      await setImmediate();
      record.finishedBytes = bytes;
    }
  }
  class FakeBuffer {
    destroy(): void {}
  }
  class Device extends EventTarget {
    readonly queue = new Queue();
    readonly limits = LIMITS;
    readonly lost = new Promise(() => {});
    createShaderModule = inert;
    createComputePipeline = inert;
    createBindGroup = inert;
    createCommandEncoder = inert;
    pushErrorScope = inert;
    popErrorScope = async () => null;
    createBuffer({ size }: { size: number }) {
      return Object.assign(new FakeBuffer(), { size });
    }
  }
  class Adapter {
    info = { vendor: "test", architecture: "", device: "", description: "" };
    features = new Set(["shader-f16"]);
    limits = LIMITS;
    async requestDevice() {
      return new Device();
    }
  }
  Object.assign(globalThis, {
    GPUAdapter: Adapter,
    GPUBuffer: FakeBuffer,
    GPUDevice: Device,
    GPUQueue: Queue,
    GPUTexture: class {},
  });
  const gpu = { requestAdapter: async () => new Adapter(), wgslLanguageFeatures: new Set() };
  Object.assign(navigator, { gpu });
  return record;
}
