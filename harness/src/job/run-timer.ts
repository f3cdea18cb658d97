import type { Generation, RunClock, Step, Task } from "../adapter-api.ts";

/** Tokens that are closer than this on average were held back, and handed over together. */
const LEAST_TOKEN_MS = 0.005;
const FEWEST_TELLING_TOKENS = 8;

/** Where tokens are handed over a step late, each is made as the one before it is handed over. */
function whenMade(handedMs: number[], firstHeldMs: number | undefined): number[] {
  const [first] = handedMs;
  if (first === undefined || firstHeldMs === undefined || handedMs.length < 2) return handedMs;
  return [first - firstHeldMs, ...handedMs.slice(0, -2), ...handedMs.slice(-1)];
}

/** Times one run from outside the engine, in the same way for all. */
export class RunTimer implements RunClock {
  readonly #task: Task;
  readonly #onStep: (step: Step) => void;
  readonly #tokenTimesMs: number[] = [];
  #start: number | undefined;
  #decoding = false;
  #made = { atFirst: 0, soFar: 0 };

  constructor(task: Task, onStep: (step: Step) => void) {
    this.#task = task;
    this.#onStep = onStep;
  }

  readonly start = (step: Step): void => {
    const allowed = this.#start === undefined ? ["depth", "prefill"] : ["depth", "decode"];
    if (this.#decoding || !allowed.includes(step)) {
      throw new Error(`the adapter started "${step}" out of turn`);
    }
    this.#onStep(step);
    if (step === "prefill") this.#start = performance.now();
    if (step !== "decode") return;
    this.#decoding = true;
    const [first] = this.#tokenTimesMs;
    const rewound = typeof this.#task.prompt === "number";
    if (rewound && first !== undefined) this.#start = performance.now() - first;
  };

  readonly token = (made = this.#made.soFar + 1): void => {
    const now = performance.now();
    const isFirst = this.#tokenTimesMs.length === 0;
    if (this.#start === undefined || isFirst === this.#decoding) {
      throw new Error(
        'the adapter must start "prefill", give the first token, and start "decode" before the next',
      );
    }
    this.#tokenTimesMs.push(now - this.#start);
    this.#made = { atFirst: this.#made.atFirst || made, soFar: made };
  };

  /** The fields of a Run. Where the engine has no counters of its own, this clock stands in. */
  figuresOf(generation: Generation) {
    const { promptTokens, generatedTokens, text, tokenIds, prefillMs, decodeMs } = generation;
    const times = whenMade(this.#tokenTimesMs, generation.firstTokenHeldMs);
    const counts = { nPEval: promptTokens, nEval: Math.max(generatedTokens - 1, 0) };
    const output = { ...counts, text, tokenIds };
    const [first, last] = [times.at(0), times.at(-1)];
    if (this.#start === undefined) throw new Error('the adapter never started "prefill"');
    const { atFirst, soFar } = this.#made;
    if (first === undefined || last === undefined || atFirst !== 1 || soFar !== generatedTokens) {
      if (prefillMs === undefined || decodeMs === undefined) {
        throw new Error(
          `the adapter called token() ${times.length} times for ${generatedTokens} tokens, and gave no times of its own`,
        );
      }
      const wallTimeMs = performance.now() - this.#start;
      return { ...output, tPEvalMs: prefillMs, tEvalMs: decodeMs, wallTimeMs };
    }
    if (times.length >= FEWEST_TELLING_TOKENS && last - first < LEAST_TOKEN_MS * times.length) {
      throw new Error(
        "the adapter gave all of its tokens at once; token() is for each as it comes",
      );
    }
    const counted = prefillMs !== undefined && decodeMs !== undefined;
    return {
      ...output,
      tPEvalMs: counted ? prefillMs : first,
      tEvalMs: counted ? decodeMs : last - first,
      firstTokenMs: first,
      wallTimeMs: last,
      tokenTimesMs: times.length === generatedTokens ? times : [],
    };
  }
}
