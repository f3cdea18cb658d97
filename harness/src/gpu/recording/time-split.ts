// Splits a stretch of time between the page, round trips and the GPU.

import type { Recording, Span } from "./recording.ts";

export interface Stretch {
  start: number;
  end: number;
}

/** The stretches during which all that the GPU did has timestamps. */
export function knownStretches({ submissions }: Recording): Stretch[] {
  const stretches: Stretch[] = [];
  let start: number | undefined;
  for (const { at, passes } of submissions) {
    // The GPU works in order, so what came before is done once a known pass starts.
    start ??= passes?.[0]?.start;
    if (passes || start === undefined) continue;
    stretches.push({ start, end: at });
    start = undefined;
  }
  return stretches;
}

/** A command buffer has the GPU from its first pass to its last, with any copies between them. */
function busySpan(passes: Span[] = []): Stretch[] {
  if (passes.length === 0) return [];
  const start = passes.reduce((least, pass) => Math.min(least, pass.start), Infinity);
  return [{ start, end: passes.reduce((most, pass) => Math.max(most, pass.end), start) }];
}

/**
 * The fields of a TokenSplit. While the GPU works, the time is its own, whatever the page does.
 * Otherwise it is a round trip if the page does nothing but wait.
 */
export function splitTime({ submissions, waits, work }: Recording, within: Stretch) {
  const gpu = submissions.flatMap(({ passes }) => busySpan(passes));
  const open = { gpu: 0, waits: 0, work: 0 };
  const edgesOf = (kind: keyof typeof open, spans: Stretch[]) =>
    spans.flatMap(({ start, end }) => [
      { at: start, kind, change: 1 },
      { at: end, kind, change: -1 },
    ]);
  const edges = [...edgesOf("gpu", gpu), ...edgesOf("waits", waits), ...edgesOf("work", work)];
  edges.push({ at: within.end, kind: "gpu", change: 0 });
  edges.sort((one, other) => one.at - other.at);

  const split = { pageMs: 0, roundTripMs: 0, gpuMs: 0 };
  let since = within.start;
  for (const { at, kind, change } of edges) {
    const until = Math.min(at, within.end);
    if (until > since) {
      if (open.gpu > 0) split.gpuMs += until - since;
      else if (open.waits > 0 && open.work === 0) split.roundTripMs += until - since;
      else split.pageMs += until - since;
      since = until;
    }
    open[kind] += change;
  }
  return split;
}
