// What a job that profiles makes of its runs. Each detail has its own, as it disturbs the others.

import type { Detail, Recording, Span } from "../gpu/recording/recording.ts";
import { type Stretch, splitTime } from "../gpu/recording/time-split.ts";
import type { DecodeWindow, Mark } from "./recorded-run.ts";

export const DETAILS: readonly Detail[] = ["passes", "calls", "kernels"];

const RUN_NAMES = {
  passes: "As in a timed run",
  calls: "With each call timed",
  kernels: "With each kernel timed by itself",
} satisfies Record<Detail, string>;

/** A page's message may have 8 MiB, and a slice takes 13 bytes. */
const MOST_SLICES_OF_TRACK = 200_000;
const MAX_NAME_LENGTH = 200;
const COARSE_TIMESTAMPS_NS = 10_000;

export interface ProfiledRun {
  detail: Detail;
  recording: Recording;
  prefill: Stretch;
  marks: Mark[];
  decode: DecodeWindow | undefined;
  /** Whether the engine told of each token by itself. */
  hasTokenTimes: boolean;
}

const isIn = ({ start, end }: Stretch, at: number) => at >= start && at < end;

/** By name, with `count` and `ms` for each of so many tokens. */
function totalsOf(kind: string, spans: Span[], tokens: number) {
  const totals = new Map<string, { count: number; ms: number }>();
  for (const span of spans) {
    const name = span.name.slice(0, MAX_NAME_LENGTH);
    const { count = 0, ms = 0 } = totals.get(name) ?? {};
    totals.set(name, { count: count + 1, ms: ms + span.end - span.start });
  }
  return [...totals].map(([name, { count, ms }]) => ({
    kind,
    name,
    count: count / tokens,
    ms: ms / tokens,
  }));
}

const untimedIn = ({ submissions }: Recording, { start, end }: Stretch) =>
  submissions.filter(({ at, isGap, passes }) => !passes && !isGap && at > start && at < end).length;

function rowsOf({ detail, recording }: ProfiledRun, within: Stretch, tokens: number) {
  const started = (spans: Span[]) => spans.filter(({ start }) => isIn(within, start));
  if (detail === "calls") return totalsOf("call", started(recording.calls), tokens);
  if (detail === "kernels") {
    const submitted = recording.submissions.filter(({ at }) => isIn(within, at));
    return totalsOf(
      "kernel",
      submitted.flatMap(({ passes = [] }) => passes),
      tokens,
    );
  }
  const waits = totalsOf("wait", started(recording.waits), tokens);
  if (untimedIn(recording, within) > 0) return waits;
  const { pageMs, roundTripMs, gpuMs } = splitTime(recording, within);
  const parts = Object.entries({ page: pageMs, "round trips": roundTripMs, GPU: gpuMs });
  return [...parts.map(([name, ms]) => ({ kind: "part", name, ms: ms / tokens })), ...waits];
}

function notesOn(runs: ProfiledRun[], kernels: ProfiledRun): string[] {
  const notes: string[] = [];
  if (runs.some(({ decode }) => !decode)) {
    notes.push(
      "Some of decode is left out, as no whole token could be timed. A larger max_tokens may help.",
    );
  }
  const untimed = untimedIn(kernels.recording, kernels.prefill);
  if (untimed > 0) {
    notes.push(
      `Prefill's kernels leave out ${untimed} of its command buffers, which were encoded before the run or past the last timestamp query.`,
    );
  }
  const step = kernels.recording.timestampStepNs;
  if (step >= COARSE_TIMESTAMPS_NS) {
    notes.push(
      `The browser rounds timestamps to ${Math.round(step / 1e3)} microseconds, so only large sums are precise. Chromium does that with stock_browser.`,
    );
  }
  if (runs.some(({ hasTokenTimes }) => !hasTokenTimes)) {
    notes.push("The engine handed some tokens over together, so the count of tokens may be off.");
  }
  return notes;
}

function tokenSpans({ prefill, marks }: ProfiledRun): Span[] {
  const tokens = marks.slice(1).map(({ at, tokens }, before) => ({
    name: `token ${tokens + 1}`,
    start: marks[before]?.at ?? at,
    end: at,
  }));
  return [{ name: "prefill", ...prefill }, ...tokens];
}

function tracksOf(runs: ProfiledRun[]) {
  const origin = runs[0]?.recording.submissions[0]?.at ?? 0;
  const spansByTrack: Record<string, (run: ProfiledRun) => Span[]> = {
    Runs: ({ detail, prefill, marks }) => [
      { name: RUN_NAMES[detail], start: prefill.start, end: marks.at(-1)?.at ?? prefill.end },
    ],
    Tokens: tokenSpans,
    Page: ({ recording }) => recording.work,
    Calls: ({ recording }) => recording.calls,
    Waits: ({ recording }) => recording.waits,
    GPU: ({ recording }) => recording.submissions.flatMap(({ passes = [] }) => passes),
  };
  return Object.entries(spansByTrack).map(([name, spansOf]) => {
    const spans = runs.flatMap(spansOf).sort((one, other) => one.start - other.start);
    spans.splice(MOST_SLICES_OF_TRACK);
    const indexes = new Map<string, number>();
    const indexOf = ({ name }: Span) => {
      if (!indexes.has(name)) indexes.set(name, indexes.size);
      return indexes.get(name) ?? 0;
    };
    const names = spans.map(indexOf);
    return {
      name,
      sliceNames: [...indexes.keys()].map((name) => name.slice(0, MAX_NAME_LENGTH)),
      names,
      startsMs: spans.map(({ start }) => Math.max(start - origin, 0)),
      durationsMs: spans.map(({ start, end }) => end - start),
    };
  });
}

/** The fields of a Profile, from a run for each of DETAILS. */
export function profileOf(runs: ProfiledRun[], promptTokens: number) {
  const kernels = runs.find(({ detail }) => detail === "kernels") as ProfiledRun;
  const rows = runs.flatMap((run) => [
    ...rowsOf(run, run.prefill, 1).map((row) => ({ ...row, phase: "prefill" })),
    ...(run.decode ? rowsOf(run, run.decode, run.decode.tokens) : []).map((row) => ({
      ...row,
      phase: "decode",
    })),
  ]);
  const decodeTokens = kernels.decode?.tokens ?? 0;
  return {
    rows,
    promptTokens,
    decodeTokens,
    notes: notesOn(runs, kernels),
    tracks: tracksOf(runs),
  };
}
