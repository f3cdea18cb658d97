// Runs and forced decoding, through Transformers.js's own generate().

import type * as Library from "@huggingface/transformers";
import type { Choices, RunClock } from "../../adapter-api.ts";
import { choiceIn } from "../tokens.ts";

/** Most graphs give logits for every position, which a long depth has no room for at once. */
const DEPTH_BATCH = 256;

/** Overrides whatever the model's generation_config.json asks for. */
const GREEDY: object = {
  do_sample: false,
  num_beams: 1,
  repetition_penalty: 1,
  no_repeat_ngram_size: 0,
  eos_token_id: null,
  forced_bos_token_id: null,
  forced_eos_token_id: null,
  suppress_tokens: null,
  begin_suppress_tokens: null,
  bad_words_ids: null,
};

export interface Work {
  depth: number[];
  prompt: number[];
  maxTokens: number;
  /** Whether decoding starts from the depth again, without the prompt. */
  rewinds: boolean;
}

export class Decoder {
  readonly #library: typeof Library;
  readonly #model: Library.PreTrainedModel;
  readonly #work: Work;

  constructor(library: typeof Library, model: Library.PreTrainedModel, work: Work) {
    this.#library = library;
    this.#model = model;
    this.#work = work;
  }

  async generate(clock: RunClock): Promise<number[]> {
    const { prompt, maxTokens, rewinds } = this.#work;
    const tokens: number[] = [];
    const take = (token: number) => {
      clock.token();
      if (tokens.push(token) === 1 && !rewinds) clock.start("decode");
    };
    await this.#afterDepth(clock, "prefill", prompt, rewinds ? 1 : maxTokens, take);
    if (rewinds) await this.#afterDepth(clock, "decode", [...tokens], maxTokens - 1, take);
    return tokens;
  }

  async force(reference: number[]): Promise<Choices> {
    const choices: ReturnType<typeof choiceIn>[] = [];
    await this.#feed(this.#work.prompt, reference, (logits, next) => {
      choices.push(choiceIn(logits, next));
    });
    return {
      topTokenIds: choices.map(({ top }) => top),
      margins: choices.map(({ margin }) => margin),
      logitDeviations: choices.map(({ deviation }) => deviation),
    };
  }

  logits(context: number[], fed: number[], see: (logits: Float32Array) => void): Promise<void> {
    let calls = 0;
    // The first logits follow the context, and the last choose a token that is never evaluated.
    return this.#feed(context, [...fed, 0], (logits) => calls++ > 0 && see(logits));
  }

  /** Generates `tokens` after `context`. `see` gets the logits that each is forced into. */
  async #feed(
    context: number[],
    tokens: number[],
    see: (logits: Float32Array, next: number) => void,
  ): Promise<void> {
    let position = 0;
    class Forcing extends this.#library.LogitsProcessor {
      override _call(_ids: bigint[][], logits: Library.Tensor) {
        const scores = logits.data as Float32Array;
        const next = tokens[position++] ?? 0;
        see(scores, next);
        scores[next] = Infinity;
        return logits;
      }
    }
    const processors = new this.#library.LogitsProcessorList();
    processors.push(new Forcing());
    await this.#continue(context, tokens.length, { logits_processor: processors });
  }

  async #afterDepth(
    clock: RunClock,
    step: "prefill" | "decode",
    input: number[],
    count: number,
    take: (token: number) => void,
  ): Promise<void> {
    const { depth } = this.#work;
    const cache = new this.#library.DynamicCache();
    if (depth.length > 0) clock.start("depth");
    for (let filled = 0; filled < depth.length; filled += DEPTH_BATCH) {
      await this.#continue(depth.slice(0, filled + DEPTH_BATCH), 1, { past_key_values: cache });
    }
    let echoed = false;
    const put = ([tokens]: bigint[][]) => {
      // The first call gives the input back.
      if (echoed) take(Number(tokens?.[0]));
      echoed = true;
    };
    clock.start(step);
    const streamer = { put, end() {} };
    await this.#continue([...depth, ...input], count, { past_key_values: cache, streamer });
    await cache.dispose();
  }

  /** `tokens` start with those that a cache in `options` has already. */
  #continue(tokens: number[], count: number, options: object): Promise<unknown> {
    const shape = [1, tokens.length];
    const input_ids = new this.#library.Tensor("int64", BigInt64Array.from(tokens, BigInt), shape);
    const inputs = { input_ids, attention_mask: this.#library.ones(shape) };
    return this.#model.generate({ ...inputs, ...GREEDY, max_new_tokens: count, ...options });
  }
}
