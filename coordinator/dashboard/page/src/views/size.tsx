// Speed against model size.

import { dot } from "@observablehq/plot";
import type { ResultRow } from "../../gen/paddock/v1/results_pb.js";
import {
  COLOURS,
  chart,
  colourLegend,
  colourScale,
  FAILURE_COLOUR,
  failedSwatch,
} from "../charts.tsx";
import { distinct, largest, type Some } from "../collections.ts";
import {
  FILTER_KEYS,
  type Figures,
  figureLink,
  figureTitle,
  partCaption,
  partsOf,
  settingNames,
} from "../figures.tsx";
import { flagLegend, hasWrongOutput, sharedFlags, sharedFlagsLine } from "../flags.tsx";
import { chosenMetric, figureOf, metricChoice, shortHeading } from "../metrics.ts";
import { address } from "../route.ts";
import { describe } from "../subjects.ts";
import { type Child, empty, firstOf, link, note, panel } from "../widgets.tsx";
import { joined, rate, size } from "../words.ts";
import type { View } from "./view.ts";

const bytesOf = (row: ResultRow): number => Number(row.subject?.modelBytes ?? 0);

/** With room around the marks, also where all have one value. */
function logDomain(values: number[]): [number, number] {
  if (values.length === 0) return [1, 10];
  return [values.reduce((a, b) => Math.min(a, b)) / 1.6, largest(values) * 1.6];
}

function sizePanel(
  rows: Some<ResultRow>,
  figures: Figures,
  seriesOf: (row: ResultRow) => string,
  series: string[],
): Child {
  const [first] = rows;
  const { route, source } = figures;
  const id = source.about.summary?.id;
  const metric = chosenMetric(route);
  const speedOf = (row: ResultRow): number | undefined => figureOf(metric, row);
  const colour = (row: ResultRow): string => colourScale(series)(seriesOf(row));
  const measured = rows.filter((row) => speedOf(row) !== undefined);
  const failed = rows.filter(({ failures }) => failures > 0);
  const wrong = measured.filter(hasWrongOutput);
  const shared = sharedFlags(measured);
  const isFlagged = (row: ResultRow): boolean => row.flags.length > shared.length;
  const mark = {
    x: bytesOf,
    r: rows.length > 60 ? 3 : 5,
    href: (row: ResultRow) => figureLink(figures, row),
    title: (row: ResultRow) =>
      figureTitle(row, `${rate(speedOf(row))} ${metric.unit}, ${size(bytesOf(row))}`),
  };
  const asTable = {
    ...route.keep(...FILTER_KEYS),
    class: first.deviceClass,
    workload: first.workload,
    sort: "size",
  };
  return panel(
    first.deviceClass,
    joined([partCaption(first), describe(rows).shared]),
    sharedFlagsLine(shared),
    colourLegend(
      series,
      measured.some(isFlagged) && "○ has flags of its own",
      wrong.length > 0 && <span class="bad">□ wrong output</span>,
      failed.length > 0 && failedSwatch(),
    ),
    chart(`${metric.shortName} speed against model size`, {
      height: 300,
      x: {
        type: "log",
        domain: logDomain(rows.map(bytesOf)),
        ticks: innerWidth < 720 ? 2 : 5,
        tickFormat: size,
        label: "Model size",
      },
      y: {
        type: "log",
        domain: logDomain(measured.map((row) => speedOf(row) ?? 1)),
        ticks: 5,
        tickFormat: "~s",
        grid: true,
        label: shortHeading(metric),
      },
      marks: [
        dot(measured, {
          ...mark,
          y: speedOf,
          stroke: colour,
          fill: (row: ResultRow) => (isFlagged(row) ? "transparent" : colour(row)),
        }),
        dot(wrong, {
          ...mark,
          r: mark.r + 3,
          y: speedOf,
          symbol: "square",
          stroke: FAILURE_COLOUR,
        }),
        dot(failed, {
          ...mark,
          r: 4,
          frameAnchor: "bottom",
          dy: -6,
          symbol: "times",
          stroke: FAILURE_COLOUR,
          strokeWidth: 2,
        }),
      ],
    }),
    <p class="more">
      {link(address(["campaigns", String(id), "speed"], asTable), "As a table, with flags")}
    </p>,
  );
}

export const sizeView: View = (figures) => {
  const rows = figures.rows.filter((row) => bytesOf(row) > 0);
  if (rows.length === 0) return { body: empty("No model's size is known.") };
  const finely = settingNames(rows);
  const seriesOf =
    distinct(rows.map(finely)).length <= COLOURS
      ? finely
      : (row: ResultRow) => row.subject?.backend ?? "";
  const series = distinct(rows.map(seriesOf));
  const { items, more } = firstOf(partsOf(rows), "panel", figures.route, "panels", 4);
  return {
    controls: metricChoice(figures.route),
    body: [
      items.map((part) => sizePanel(part, figures, seriesOf, series)),
      more,
      note("Both axes are logarithmic. Different files are different deployment profiles."),
      rows.length < figures.rows.length &&
        note(
          `${figures.rows.length - rows.length} rows have no known size, and are in the other views.`,
        ),
      flagLegend(rows),
    ],
  };
};
