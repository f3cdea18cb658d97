import type { Generation, RunClock, Step, Task } from "../adapter-api.ts";

/** Tokens that are closer than this on average were held back, and handed over together. */
const LEAST_TOKEN_MS = 0.005;
const FEWEST_TELLING_TOKENS = 8;

/** Times one run from outside the engine, in the same way for all. */
export class RunTimer implements RunClock {
  readonly #task: Task;
  readonly #onStep: (step: Step) => void;
  readonly #tokenTimesMs: number[] = [];
  #start: number | undefined;
  #decoding = false;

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

  readonly token = (): void => {
    const now = performance.now();
    const isFirst = this.#tokenTimesMs.length === 0;
    if (this.#start === undefined || isFirst === this.#decoding) {
      throw new Error(
        'the adapter must start "prefill", give the first token, and start "decode" before the next',
      );
    }
    this.#tokenTimesMs.push(now - this.#start);
  };

  /** The fields of a Run. Where the engine has no counters of its own, this clock stands in. */
  figuresOf({ promptTokens, generatedTokens, text, tokenIds, prefillMs, decodeMs }: Generation) {
    const times = this.#tokenTimesMs;
    const counts = { nPEval: promptTokens, nEval: Math.max(generatedTokens - 1, 0) };
    const output = { ...counts, text, tokenIds };
    const [first, last] = [times.at(0), times.at(-1)];
    if (this.#start === undefined) throw new Error('the adapter never started "prefill"');
    const untilNowMs = performance.now() - this.#start;
    if (first === undefined || last === undefined) {
      if (prefillMs === undefined || decodeMs === undefined) {
        throw new Error("the adapter called token() for no token, and gave no times of its own");
      }
      return { ...output, tPEvalMs: prefillMs, tEvalMs: decodeMs, wallTimeMs: untilNowMs };
    }
    if (times.length > generatedTokens || 2 * times.length < generatedTokens) {
      throw new Error(`the adapter called token() ${times.length} times for ${generatedTokens}`);
    }
    if (times.length >= FEWEST_TELLING_TOKENS && last - first < LEAST_TOKEN_MS * times.length) {
      throw new Error(
        "the adapter gave all of its tokens at once; token() is for each as it comes",
      );
    }
    // The token that was skipped may have been the last.
    const whole = times.length === generatedTokens;
    const wallTimeMs = whole ? last : untilNowMs;
    return {
      ...output,
      tPEvalMs: prefillMs ?? first,
      tEvalMs: decodeMs ?? wallTimeMs - first,
      firstTokenMs: first,
      wallTimeMs,
      tokenTimesMs: whole ? times : [],
    };
  }
}
