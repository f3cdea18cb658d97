// An independent, native llama.cpp, as the reference for greedy tokens.
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fixture } from "./lab.ts";
import { eventually, start } from "./processes.ts";

export async function startNativeLlama(lab, model) {
  const socketPath = join(lab.folder, "llama.sock");
  const program = fixture("PADDOCK_TEST_NATIVE_LLAMA", "llama-server");
  start(lab.test, program, ["-m", model, "--host", socketPath, "-t", "1", "-c", "512", "-np", "1"]);

  const post = (path, body) =>
    new Promise((resolve, reject) => {
      request({ socketPath, path, method: "POST" }, (response) => resolve(json(response)))
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  await eventually("llama-server", async () => {
    const answer = await post("/tokenize", { content: "ready?" }).catch(() => ({}));
    return answer.tokens;
  });

  return {
    /** The token ids of a user's message under the model's own chat template. */
    async promptIds(content) {
      const { prompt } = await post("/apply-template", { messages: [{ role: "user", content }] });
      return (await post("/tokenize", { content: prompt, add_special: true })).tokens;
    },
    /** The likeliest next tokens, best first, as { id, logprob }. */
    async next(prompt) {
      const answer = await post("/completion", {
        prompt,
        n_predict: 1,
        temperature: 0,
        n_probs: 5,
        // Its cache would make an answer depend on the questions before it.
        cache_prompt: false,
      });
      return answer.completion_probabilities[0].top_logprobs;
    },
  };
}
