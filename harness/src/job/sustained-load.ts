/** The coordinator draws 20 steps, and compares whole minutes. */
const FEWEST_SAMPLES_A_DURATION = 40;
const LONGEST_SAMPLE_MS = 5000;

/** The fields of a Run that tell how its decoding went. */
interface Decoding {
  nEval: number;
  tEvalMs: number;
  wallTimeMs: number;
  firstTokenMs?: number;
}

/** Gathers the generations of a sustained load into samples. Its time counts from its making. */
export class SustainedLoad {
  readonly #durationMs: number;
  readonly #start = performance.now();
  #sampledMs = 0;
  #samples = 0;
  #sum = { tokens: 0, decodeMs: 0 };

  /** With a duration of 0 it is over at once, and has no samples. */
  constructor(durationMs: number) {
    this.#durationMs = durationMs;
  }

  /** Its end can be held against its start only if they are different generations. */
  get goesOn(): boolean {
    return this.#durationMs > 0 && (this.#sampledMs < this.#durationMs || this.#samples < 2);
  }

  /** Gives the fields of a LoadSample, if this generation completes one. */
  add({ nEval, tEvalMs, wallTimeMs, firstTokenMs }: Decoding) {
    this.#sum.tokens += nEval;
    this.#sum.decodeMs += firstTokenMs === undefined ? tEvalMs : wallTimeMs - firstTokenMs;
    const elapsedMs = performance.now() - this.#start;
    const length = Math.min(this.#durationMs / FEWEST_SAMPLES_A_DURATION, LONGEST_SAMPLE_MS);
    if (this.#durationMs === 0 || elapsedMs - this.#sampledMs < length) return undefined;
    const sample = { elapsedMs, ...this.#sum };
    this.#sampledMs = elapsedMs;
    this.#samples++;
    this.#sum = { tokens: 0, decodeMs: 0 };
    return sample;
  }
}
