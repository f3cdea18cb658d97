import type { Span } from "./recording.ts";

/** More than it takes a settled promise to reach the code of any engine. */
const QUIET_MICROTASKS = 16;
const settled = Promise.resolve();

/**
 * Notes a thread's waits, and when it runs. An engine may ask for a wait and go on working, so it
 * is idle only once its microtasks have died down.
 */
export class WaitLog {
  readonly waits: Span[] = [];
  readonly work: Span[] = [];

  readonly #now: () => number;
  #workingSince = 0;
  #microtasksLeft = 0;

  constructor(now: () => number) {
    this.#now = now;
  }

  noteWork(): void {
    if (this.#microtasksLeft === 0) {
      this.#workingSince = this.#now();
      settled.then(this.#countDown);
    }
    this.#microtasksLeft = QUIET_MICROTASKS;
  }

  /** Call it before the engine gets the promise, so that this hears first. */
  noteWait(name: string, promise: Promise<unknown>, onDone?: (at: number) => void): void {
    this.noteWork();
    const wait = { name, start: this.#now(), end: Number.POSITIVE_INFINITY };
    this.waits.push(wait);
    const wake = () => {
      wait.end = this.#now();
      this.noteWork();
    };
    promise.then(() => {
      wake();
      onDone?.(wait.end);
    }, wake);
  }

  readonly #countDown = (): void => {
    if (--this.#microtasksLeft > 0) settled.then(this.#countDown);
    else this.work.push({ name: "running", start: this.#workingSince, end: this.#now() });
  };
}
