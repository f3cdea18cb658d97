// WebLLM as an engine of your own. This fits the package's types, and has never run.

import { CreateMLCEngine, type MLCEngine } from "@mlc-ai/web-llm";
import type { EngineAdapter, Generation, RunClock, SourceFile, Task } from "paddock/adapter-api";

/** WebLLM adds resolve/main/ to an address that lacks such a part, as if it were the hub's. */
function folderOf([config]: SourceFile[]): string {
  if (typeof config?.source !== "string") throw new Error('WebLLM needs fetch = "lab"');
  return `${new URL(".", config.source)}resolve/main/../../`;
}

async function generate(engine: MLCEngine, task: Task, clock: RunClock): Promise<Generation> {
  await engine.resetChat();
  clock.start("prefill");
  const chunks = await engine.completions.create({
    prompt: String(task.prompt),
    max_tokens: task.maxTokens,
    ignore_eos: true,
    temperature: 0,
    repetition_penalty: 1,
    frequency_penalty: 0,
    presence_penalty: 0,
    stream: true,
    stream_options: { include_usage: true },
  });
  const texts: string[] = [];
  let generation: Generation | undefined;
  for await (const { choices, usage } of chunks) {
    if (choices[0]?.finish_reason === null) {
      clock.token();
      if (texts.push(choices[0].text) === 1) clock.start("decode");
    }
    if (!usage) continue;
    generation = {
      promptTokens: usage.prompt_tokens,
      generatedTokens: usage.completion_tokens,
      text: texts.join(""),
      prefillMs: 1e3 * usage.extra.time_to_first_token_s,
      decodeMs: 1e3 * usage.extra.time_per_output_token_s * (usage.completion_tokens - 1),
    };
  }
  if (!generation) throw new Error("WebLLM gave no counts");
  return generation;
}

export default {
  async compile(bundleUrl, { task }) {
    let engine: MLCEngine;
    return {
      async loadModel(files) {
        const model = folderOf(files);
        const config = await (await fetch(`${model}mlc-chat-config.json`)).json();
        const model_lib = new URL(`${bundleUrl}model.wasm`, location.href).href;
        const appConfig = { model_list: [{ model, model_id: "model", model_lib }] };
        engine = await CreateMLCEngine("model", { appConfig });
        const layers = config.model_config.num_hidden_layers + 1;
        return { description: config.model_type, layers, gpuLayers: layers };
      },
      generate: (clock) => generate(engine, task, clock),
    };
  },
} satisfies EngineAdapter;
