const INTERFACES = [
  "GPUDevice",
  "GPUQueue",
  "GPUBuffer",
  "GPUCommandEncoder",
  "GPUComputePassEncoder",
  "GPUComputePipeline",
];
/** llama.cpp also maps a flag of a few bytes, only to learn that the GPU has finished. */
const LEAST_READ_BACK_BYTES = 1024;

/** Counts and times every call of WebGPU, and every wait for a promise that one returns. */
export class CallTimer {
  #tallies = new Map();

  constructor() {
    for (const owner of INTERFACES) {
      const { prototype } = globalThis[owner];
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
        if (typeof value === "function" && name !== "constructor") {
          prototype[name] = this.#timed(value, name);
        }
      }
    }
  }

  reset() {
    for (const tally of this.#tallies.values()) Object.assign(tally, { count: 0, ms: 0 });
  }

  /** By "call: NAME", "wait: NAME" and "read-back: NAME". */
  totals() {
    return structuredClone(Object.fromEntries([...this.#tallies].filter(([, { count }]) => count)));
  }

  #tally(key) {
    if (!this.#tallies.has(key)) this.#tallies.set(key, { count: 0, ms: 0 });
    return this.#tallies.get(key);
  }

  #timed(method, name) {
    const timer = this;
    const calls = this.#tally(
      `${/^(getMappedRange|unmap)$/.test(name) ? "read-back" : "call"}: ${name}`,
    );
    return function (...args) {
      const start = performance.now();
      const result = method.apply(this, args);
      const end = performance.now();
      calls.count++;
      calls.ms += end - start;
      if (!(result instanceof Promise)) return result;
      const readsBack = name === "mapAsync" && (args[2] ?? this.size) >= LEAST_READ_BACK_BYTES;
      const waits = timer.#tally(`${readsBack ? "read-back" : "wait"}: ${name}`);
      return result.finally(() => {
        waits.count++;
        waits.ms += performance.now() - end;
      });
    };
  }
}
