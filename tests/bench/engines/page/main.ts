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

  /** As its README has it: a pipeline and a streamer, on the main thread. */
  async transformers() {
    if (task.backend === "webgpu") await awaitAdapter();
    const folder = `${location.origin}/engines/transformers.js/ort/`;
    const { env, pipeline, TextStreamer } = await import(`${folder}transformers.js`);
    Object.assign(env, { allowRemoteModels: false, allowLocalModels: true });
    const runtime = folder + task.backend;
    env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };
    env.backends.onnx.wasm.numThreads = task.threads;
    const generator = await pipeline("text-generation", "model", {
      device: task.backend === "cpu" ? "wasm" : "webgpu",
      dtype: task.dtype,
      use_external_data_format: true,
    });
    const runs = [];
    while (runs.length < task.runs) {
      const run = { times: [], ids: [] };
      runs.push(run);
      const streamer = new TextStreamer(generator.tokenizer, {
        skip_prompt: true,
        callback_function() {},
        token_callback_function([id]) {
          run.times.push(performance.now() - start);
          run.ids.push(Number(id));
        },
      });
      const start = performance.now();
      await generator(task.prompt, { max_new_tokens: task.tokens, eos_token_id: null, streamer });
    }
    return runs;
  },

  /**
   * A conversation on the main thread, as its README has it. The model's own template fails there,
   * so the file gets the metadata that the adapter gives it.
   */
  async litert() {
    const onGpu = task.backend === "webgpu";
    if (onGpu) await awaitAdapter();
    const folder = `/engines/litert-lm/${task.variant}/`;
    const { Backend, Engine, loadLiteRtLm, SamplerType } = await import(`${folder}litert-lm.js`);
    globalThis.Module = { locateFile: () => `${folder}runtime.wasm` };
    await loadLiteRtLm(`${folder}runtime.js`);
    const file = new Uint8Array(await (await fetch("/model.litertlm")).arrayBuffer());
    for (const { offset, bytes } of task.patches) file.set(bytes, offset);
    const engine = await Engine.create({
      model: new Blob([file]),
      backend: onGpu ? Backend.GPU : Backend.CPU,
      mainExecutorSettings: {
        maxNumTokens: task.contextTokens,
        advancedSettings: onGpu ? task.gpuSettings : undefined,
      },
    });
    const result = { times: [], text: "" };
    while (result.times.length < task.runs) {
      const sessionConfig = {
        samplerParams: { type: SamplerType.TOP_P, k: 1, p: 1, temperature: 1 },
        // As many steps as the job makes.
        maxOutputTokens: task.tokens + 1,
      };
      const chat = await engine.createConversation({ sessionConfig });
      result.text = "";
      const start = performance.now();
      for await (const { content } of chat.sendMessageStreaming(task.prompt)) {
        result.text += content[0].text;
      }
      result.times.push(performance.now() - start);
      await chat.delete();
    }
    return result;
  },
};

let outcome = {};
try {
  outcome = { result: await tasks[task.kind]() };
} catch (error) {
  outcome = { error: String(error) };
}
await fetch("/done", { method: "POST", body: JSON.stringify(outcome) });
