import type { RunClock, Step } from "../adapter-api.ts";
import type { Detail, Recording } from "../gpu/recording/recording.ts";
import { knownStretches, type Stretch, splitTime } from "../gpu/recording/time-split.ts";
import type { GpuWatch } from "../gpu/watch.ts";

/** The first few are lost: an engine may have encoded or submitted their work already. */
const FEWEST_TOKENS = 5;
const MOST_TOKENS = 12;
const SHARE_OF_TOKENS = 1 / 8;
const TOKENS_OF_PROFILE = 19;
/** So a pass's timestamps may cost 10 µs before a timed run's decoding takes 1% longer. */
const PASSES_PER_MS = 1;

/** The moment when so many tokens had been decoded. */
export interface Mark {
  at: number;
  tokens: number;
}

/** Whole tokens, all of whose work on the GPU has timestamps. */
export interface DecodeWindow extends Stretch {
  tokens: number;
}

/**
 * A run's clock that also has some tokens in the middle of decoding recorded. With a `detail` the
 * run is a profile's, whose prefill is recorded too, at any cost.
 */
export class RecordedRun implements RunClock {
  readonly marks: Mark[] = [];
  readonly prefill: Stretch = { start: 0, end: 0 };

  readonly #clock: RunClock;
  readonly #gpu: GpuWatch;
  readonly #detail: Detail | undefined;
  readonly #decoded: number;
  readonly #first: number;
  readonly #last: number;
  #made = 0;
  #decodingSince: number | undefined;

  constructor(clock: RunClock, gpu: GpuWatch, maxTokens: number, detail?: Detail) {
    this.#clock = clock;
    this.#gpu = gpu;
    this.#detail = detail;
    const decoded = maxTokens - 1;
    const usual = Math.min(
      Math.max(Math.floor(decoded * SHARE_OF_TOKENS), FEWEST_TOKENS),
      MOST_TOKENS,
    );
    const tokens = detail ? TOKENS_OF_PROFILE : usual;
    // A timed run needs a token's time to know what it may spend, if it has one to spare.
    this.#first = Math.max(Math.floor((decoded - tokens) / 2), !detail && decoded > 2 ? 1 : 0);
    this.#last = Math.min(this.#first + tokens, decoded);
    this.#decoded = decoded;
  }

  /** Await it before a profile's run, as an engine's own worker hears of it late. */
  async prepare(): Promise<void> {
    if (this.#detail) await this.#record();
  }

  readonly start = (step: Step): void => {
    this.#clock.start(step);
    if (step === "decode") {
      this.#decodingSince = performance.now();
      this.#mark(0);
    } else if (this.#detail && step === "depth") {
      this.#gpu.stopRecording();
    } else if (this.#detail) {
      this.#record();
      this.prefill.start = performance.now();
    }
  };

  readonly token = (made = this.#made + 1): void => {
    this.#clock.token(made);
    this.#made = made;
    if (this.#decodingSince !== undefined) {
      this.#mark(made - 1);
    } else if (this.#detail) {
      this.prefill.end = performance.now();
      if (this.#first > 0) this.#gpu.stopRecording();
    }
  };

  /** The longest. */
  windowIn(recording: Recording): DecodeWindow | undefined {
    let longest: DecodeWindow | undefined;
    // wllama tells of each token one step late, and so of its last with no work before it.
    const lastWork = recording.submissions.findLast(({ passes }) => passes?.length)?.passes?.at(-1);
    const worked = this.marks.filter(
      (_, at) => (this.marks[at - 1]?.at ?? 0) < (lastWork?.end ?? 0),
    );
    for (const { start, end } of knownStretches(recording)) {
      const marks = worked.filter(({ at }) => at >= start && at <= end);
      const [first, last] = [marks.at(0), marks.at(-1)];
      if (!first || !last || last.tokens - first.tokens <= (longest?.tokens ?? 0)) continue;
      longest = { start: first.at, end: last.at, tokens: last.tokens - first.tokens };
    }
    return longest;
  }

  /** The fields of a TokenSplit, but for its run. Call it once the run is over. */
  async split() {
    const recording = await this.#gpu.collectRecording();
    const window = recording && this.windowIn(recording);
    return window && { tokens: window.tokens, ...splitTime(recording, window) };
  }

  #mark(tokens: number): void {
    if (tokens < this.#first || (this.marks.at(-1)?.tokens ?? -1) >= this.#last) return;
    const at = performance.now();
    if (this.marks.push({ at, tokens }) === 1 && tokens < this.#last) {
      const decodingMs = ((at - (this.#decodingSince ?? at)) / tokens) * this.#decoded;
      this.#record(this.#detail || tokens === 0 ? Infinity : decodingMs * PASSES_PER_MS);
    }
    if (tokens >= this.#last) this.#gpu.stopRecording();
  }

  #record(mostPasses = Infinity): Promise<void> {
    return this.#gpu.startRecording({ detail: this.#detail ?? "passes", mostPasses });
  }
}
