// How near a row's output is to that of its model's full-precision reference.
import type { ResultRow } from "../gen/paddock/v1/results_pb.js";
import { percent } from "./words.ts";

export const hasQuality = (row: ResultRow): boolean =>
  (row.klDivergence ?? row.top1Agreement) !== undefined;

/** Also where the check was asked for, and gave nothing. */
export const wantsQuality = (row: ResultRow): boolean =>
  hasQuality(row) || row.flags.includes("quality_unavailable");

/** Rounding can leave a divergence of nothing just under 0. */
const nats = (value: number): string => (value > 0 ? value.toPrecision(3) : "0");

/** Only full agreement reads as 100%. */
const share = (value: number): string => percent(value < 1 ? Math.min(value, 0.999) : value);

function withInterval(
  words: (value: number) => string,
  ...figures: (number | undefined)[]
): string {
  const [figure = "", low, high] = figures.map((it) => (it === undefined ? "" : words(it)));
  return figure && low && high ? `${figure} (${low} to ${high})` : figure;
}

export const divergenceText = (row: ResultRow): string =>
  withInterval(nats, row.klDivergence, row.klLow, row.klHigh);

export const topTokenText = (row: ResultRow): string =>
  withInterval(share, row.top1Agreement, row.top1Low, row.top1High);

export const referenceText = ({ referenceQuant, referenceSha256 }: ResultRow): string =>
  `${referenceQuant || "reference"} file ${referenceSha256.slice(0, 8) || "of no known hash"}`;
