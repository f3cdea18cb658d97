import type { Span } from "./recording.ts";

/** Times each call of WebGPU that an engine may make as it generates, while `log` gives a list. */
export function timeCalls(log: () => Span[] | undefined, now: () => number): void {
  const kinds = {
    GPUDevice,
    GPUQueue,
    GPUBuffer,
    GPUCommandEncoder,
    GPUComputePassEncoder,
    GPUComputePipeline,
  };
  for (const [kind, { prototype }] of Object.entries(kinds)) {
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value !== "function" || method === "constructor") continue;
      const name = `${kind}.${method}`;
      Reflect.set(prototype, method, function (this: unknown, ...args: unknown[]) {
        const calls = log();
        if (!calls) return Reflect.apply(value, this, args);
        const start = now();
        const result = Reflect.apply(value, this, args);
        calls.push({ name, start, end: now() });
        return result;
      });
    }
  }
}
