import { Phase } from "../../gen/paddock/v1/page_pb.js";
import { sleep, timed } from "../base/timing.ts";

const FIREFOX_REST_MS = 2000;

/**
 * How long to wait before anything is timed. Firefox goes on starting after it has opened the page,
 * with about a second of CPU time that would count against compiling, loading and run 1.
 */
export function startUpRestMs(userAgent: string): number {
  return userAgent.includes("Firefox/") ? FIREFOX_REST_MS : 0;
}

/** Times a visitor's wait from outside the engine: from opening the page to the first token. */
export class StartUpClock {
  /** Once there has been a first token. */
  elapsedMs: number | undefined;

  #start: number;
  #phase = { phase: Phase.UNSPECIFIED, since: 0 };

  /** `openedAt` is by this thread's `performance.now()`. */
  constructor(openedAt: number) {
    this.#start = openedAt;
  }

  /** No visitor waits for this, so it doesn't count. */
  async rest(ms: number): Promise<void> {
    const [, restedMs] = await timed(() => sleep(ms));
    this.#start += restedMs;
  }

  /** The phase after prefill starts when the first token is known. */
  enter(phase: Phase): void {
    const now = performance.now();
    if (this.#phase.phase === Phase.DEPTH) this.#start += now - this.#phase.since;
    if (this.#phase.phase === Phase.PREFILL) this.elapsedMs ??= now - this.#start;
    this.#phase = { phase, since: now };
  }
}
