const INTERFACES = [
  "GPUDevice",
  "GPUQueue",
  "GPUBuffer",
  "GPUCommandEncoder",
  "GPUComputePassEncoder",
  "GPUComputePipeline",
];
const READ_BACK = ["mapAsync", "getMappedRange", "unmap"];

/** Counts and times every call of WebGPU, and every wait for a promise that one returns. */
export class CallTimer {
  #tallies = new Map();
  #submitted = false;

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
    const calls = this.#tally(`${READ_BACK.includes(name) ? "read-back" : "call"}: ${name}`);
    return function (...args) {
      const start = performance.now();
      const result = method.apply(this, args);
      const end = performance.now();
      calls.count++;
      calls.ms += end - start;
      if (name === "submit") timer.#submitted = true;
      if (!(result instanceof Promise)) return result;
      const after = timer.#submitted ? "after a submission" : "with nothing submitted";
      const waits = timer.#tally(
        READ_BACK.includes(name) ? `read-back: waiting for ${name}` : `wait: ${name}, ${after}`,
      );
      timer.#submitted = false;
      return result.finally(() => {
        waits.count++;
        waits.ms += performance.now() - end;
      });
    };
  }
}
