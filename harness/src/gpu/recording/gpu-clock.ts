// Puts the GPU's timestamps on the page's clock. No browser says how the two relate, but a pass
// starts after it was submitted, and ends before a wait for it is answered.

import type { Submission } from "./recording.ts";

/** Browsers round both clocks. */
const ROUNDING_MS = 0.3;
const DRIFT = 0.001;
/** Where waits are answered on a timer, they say little of when the work was done. */
const LONGEST_START_MS = 1;

export interface TimedPass {
  name: string;
  slot: number;
}

export interface SubmittedCommands extends Omit<Submission, "passes"> {
  /** Absent where some have no timestamps. */
  passes?: TimedPass[] | undefined;
  /** When a wait that covers it was first answered. */
  doneBy?: number;
}

const divisorOf = (one: bigint, other: bigint): bigint =>
  other === 0n ? one : divisorOf(other, one % other);

/** Timestamps that contradict the page's clock, as those in another unit do, are all left out. */
export function onPageClock(submitted: SubmittedCommands[], stamps: BigUint64Array, now: number) {
  let origin: bigint | undefined;
  let step = 0n;
  const spanOf = ({ name, slot }: TimedPass) => {
    const [start = 0n, end = 0n] = stamps.subarray(2 * slot, 2 * slot + 2);
    if (start === 0n || end < start) return undefined;
    origin ??= start;
    step = divisorOf(end - start, step);
    return { name, start: Number(start - origin) / 1e6, end: Number(end - origin) / 1e6 };
  };

  let least = Number.NEGATIVE_INFINITY;
  let most = Number.POSITIVE_INFINITY;
  let lastEnd = Number.NEGATIVE_INFINITY;
  const submissions = submitted.map(({ at, isGap, passes, doneBy = now }): Submission => {
    const spans = passes?.map(spanOf);
    const known = spans?.every((span) => span !== undefined) ? spans : undefined;
    for (const { start, end } of known ?? []) {
      least = Math.max(least, at - start);
      lastEnd = Math.max(lastEnd, end);
    }
    most = Math.min(most, doneBy - lastEnd);
    return { at, isGap, passes: known };
  });

  const agree = least - most <= ROUNDING_MS + DRIFT * lastEnd && step > 0n;
  const offset = least + Math.min((most - least) / 2, LONGEST_START_MS);
  for (const submission of submissions) {
    if (!agree) submission.passes = undefined;
    for (const pass of submission.passes ?? []) {
      pass.start += offset;
      pass.end += offset;
    }
  }
  return { submissions, timestampStepNs: Number(step) };
}
