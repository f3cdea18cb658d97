// Does the task in the page's address, and posts the result.
import { awaitAdapter } from "./adapter.ts";

const task = JSON.parse(decodeURIComponent(location.hash.slice(1)));

const tasks = {
  nothing() {},

  adapter: awaitAdapter,

  engine: () =>
    new Promise((resolve, reject) => {
      const worker = new Worker("engine.ts", { type: "module" });
      worker.onmessage = ({ data }) => (data.error ? reject(data.error) : resolve(data));
      worker.onerror = ({ message }) => reject(message);
      worker.postMessage(task);
    }),

  /** As wllama's README has it: on the main thread, with the model in its own cache. */
  async wllama() {
    const start = performance.now();
    if (task.backend === "webgpu") await awaitAdapter();
    const { Wllama } = await import("/engines/wllama/jspi/wllama.js");
    const wllama = new Wllama({ default: "/engines/wllama/jspi/wllama.wasm" });
    wllama.setCompat(null);
    await wllama.loadModelFromUrl(`${location.origin}/model.gguf`, {
      n_gpu_layers: task.backend === "cpu" ? 0 : undefined,
      n_threads: task.threads,
      n_ctx: task.contextTokens,
      n_parallel: 1,
      warmup: false,
    });
    const readyMs = performance.now() - start;
    const request = { prompt: task.prompt, max_tokens: task.tokens, top_k: 1 };
    // So that every run does the whole work.
    const whole = { ignore_eos: true, cache_prompt: false };
    const timings = [];
    while (timings.length < task.runs) {
      timings.push((await wllama.createCompletion({ ...request, ...whole })).timings);
    }
    return { readyMs, timings };
  },
};

let outcome = {};
try {
  outcome = { result: await tasks[task.kind]() };
} catch (error) {
  outcome = { error: String(error) };
}
await fetch("/done", { method: "POST", body: JSON.stringify(outcome) });
