// A comparison's ratio and interval, in words and drawn.

import type { DeviceComparison } from "../../gen/paddock/v1/results_pb.js";
import { largest } from "../collections.ts";
import { flagNamed } from "../flags.tsx";
import { SAME_WITHIN } from "../front.ts";
import { metricNamed } from "../metrics.ts";
import type { Child } from "../widgets.tsx";
import { NONE } from "../words.ts";

type Estimate = Pick<DeviceComparison, "ratio" | "ciLow" | "ciHigh" | "verdict">;

/** A ratio that the lab gives no verdict on, though it leans one way, would read as a verdict. */
export const isDrawn = ({ ratio, ciLow, ciHigh, verdict }: Estimate, flags: string[]): boolean =>
  ratio !== undefined &&
  (verdict !== "inconclusive" ||
    ((ciLow ?? 1) <= 1 && (ciHigh ?? 1) >= 1 && !flags.some((it) => flagNamed(it)?.voidsRatio)));

/** How far a log scale must go from 1, either way. */
export const reachOf = (drawn: Estimate[]): number =>
  0.15 + 1.1 * largest(drawn.map(({ ratio = 1 }) => Math.abs(Math.log(ratio))));

/** What the two ends of the scale mean. */
export const scaleHeading = (rows: { metric: string }[]): string =>
  rows.some(({ metric }) => metricNamed(metric).lowerIsBetter || !metricNamed(metric).unit)
    ? "lower │ higher"
    : "slower │ faster";

export const intervalText = ({ ciLow, ciHigh }: Estimate): string =>
  ciLow === undefined ? NONE : `${ciLow.toFixed(3)} to ${ciHigh?.toFixed(3)}`;

export function interval({ ratio = 1, ciLow, ciHigh, verdict }: Estimate, reach: number): Child {
  const place = (value: number): number =>
    50 + 50 * Math.max(-1, Math.min(1, Math.log(value) / reach));
  const between = (low: number, high: number): string =>
    `left:${place(low).toFixed(1)}%;right:${(100 - place(high)).toFixed(1)}%`;
  const tone = { faster: "good", slower: "bad" }[verdict] ?? "";
  return (
    <span class={`interval ${tone}`} aria-hidden="true">
      <span class="band" style={between(1 - SAME_WITHIN, 1 + SAME_WITHIN)} />
      {ciLow !== undefined && ciHigh !== undefined && (
        <span class="range" style={between(ciLow, ciHigh)} />
      )}
      <span class="point" style={`left:${place(ratio).toFixed(1)}%`} />
    </span>
  );
}
