// The rates of each arm, in a panel for each device class and workload.

import type { ResultRow } from "../../gen/paddock/v1/results_pb.js";
import { distinct, largest, type Some } from "../collections.ts";
import { type Figures, figureLink, omissionBadges, partCaption, partsOf } from "../figures.tsx";
import { flagLegend, hasWrongOutput, ownFlags, sharedFlags, sharedFlagsLine } from "../flags.tsx";
import { bestFirst, figureOf, type Metric, metricHeading, rates, spreadOf } from "../metrics.ts";
import { describe } from "../subjects.ts";
import {
  badge,
  bar,
  type Child,
  choice,
  firstOf,
  link,
  note,
  panel,
  prose,
  shownCount,
  type Tone,
  table,
} from "../widgets.tsx";
import { byName, count, joined, NONE, percent, rate } from "../words.ts";
import type { View } from "./view.ts";

type Order = (a: ResultRow, b: ResultRow) => number;

const orders = (): Map<string, Order> =>
  new Map<string, Order>([
    ["name", (a, b) => byName(a.arm, b.arm)],
    ...rates().map((metric) => [metric.shortName, bestFirst(metric)] as const),
    ["size", (a, b) => Number(a.subject?.modelBytes ?? 0) - Number(b.subject?.modelBytes ?? 0)],
  ]);

const ROWS_OF_A_LONE_PANEL = 250;
const ROWS_IN_ALL = 120;

/** Gives a row's figure and spread. Its bar is to the scale of `rows`. */
function rateCells(metric: Metric, rows: ResultRow[]): (row: ResultRow) => Child[] {
  const top = largest(rows.map((row) => figureOf(metric, row)));
  const figure = (row: ResultRow): Child => {
    const value = figureOf(metric, row);
    if (value === undefined)
      return row.n === 0 && row.failures > 0 ? <span class="bad">failed</span> : NONE;
    return (
      <span class="measure">
        <span>{rate(value)}</span>
        {bar(value / top, hasWrongOutput(row) ? "bad" : "plain")}
      </span>
    );
  };
  return (row) => [figure(row), percent(spreadOf(metric, row))];
}

const hasShares = ({ gpuShare }: ResultRow): boolean => gpuShare !== undefined;

const shareCells = ({ pageShare, roundTripShare, gpuShare }: ResultRow): Child[] =>
  [pageShare, roundTripShare, gpuShare].map((share) =>
    share === undefined ? NONE : `${Math.round(100 * share)}%`,
  );

const BUDGET_TONES = new Map<string, Tone>([
  ["met", "good"],
  ["missed", "bad"],
]);

const budgetCell = ({ budget, budgetReasons }: ResultRow): Child => [
  badge(budget, BUDGET_TONES.get(budget) ?? "warn"),
  budgetReasons.map((reason) => <small>{prose(reason)}</small>),
];

function speedPanel(figures: Figures, rows: Some<ResultRow>, room: number): Child {
  const { route, label } = figures;
  const [first] = rows;
  const shared = sharedFlags(rows.filter(({ n }) => n > 0));
  const description = describe(rows, figures);
  const columns = rates().map((metric) => rateCells(metric, rows));
  const withShares = rows.some(hasShares);
  const sorted = rows.toSorted(orders().get(route.get("sort")) ?? orders().get("name"));
  const cells = sorted
    .slice(0, room)
    .map((row) => [
      [link(figureLink(figures, row), label(row.arm)), <small>{description.own(row)}</small>],
      ...columns.flatMap((cellsOf) => cellsOf(row)),
      String(row.fewestRounds),
      ...(withShares ? shareCells(row) : []),
      ...(first.budget ? [budgetCell(row)] : []),
      [
        omissionBadges(row),
        ownFlags(row, shared),
        row.devices > 1 && (
          <small>
            {joined(
              [
                `${row.devices} devices`,
                row.deviceSpread !== undefined && `${percent(row.deviceSpread)} apart`,
              ],
              ", ",
            )}
          </small>
        ),
      ],
    ]);
  const rest = sorted.slice(room);
  const failing = rest.filter(({ failures }) => failures > 0).length;
  const onlyPanel = {
    class: first.deviceClass,
    workload: first.workload,
    rows: String(rows.length),
  };
  return panel(
    first.deviceClass,
    joined([partCaption(first), description.shared]),
    sharedFlagsLine(shared),
    table(
      [
        "Arm",
        ...rates().flatMap((metric) => [metricHeading(metric), ">Spread"]),
        ">Rounds",
        ...(withShares ? [">Page", ">Trips", ">GPU"] : []),
        ...(first.budget ? ["Budget"] : []),
        "Notes",
      ],
      cells,
    ),
    rest.length > 0 && (
      <p class="more">
        {`${count(rest.length, "more row")}, ${failing} with failures. `}
        {link(route.with(onlyPanel), "Show all")}
      </p>
    ),
  );
}

/** It stands beside the speeds, and never enters them. */
function integration(rows: ResultRow[]): Child {
  const lines = distinct(
    rows.map(({ subject: it }) =>
      it?.sdk
        ? joined(
            [
              `${it.engine}: ${it.sdk}`,
              it.glueLines !== undefined && `${it.glueLines} lines of glue`,
              `Streaming: ${it.streaming}`,
              `Cancellation: ${it.cancellation}`,
              it.caveats && `Caveats: ${it.caveats}`,
            ],
            ". ",
          )
        : "",
    ),
  );
  return (
    lines.length > 0 && (
      <section class="legend">
        <h2>Engines</h2>
        <ul>
          {lines.map((line) => (
            <li>{prose(line)}</li>
          ))}
        </ul>
      </section>
    )
  );
}

export const speedView: View = (figures) => {
  const { route, rows } = figures;
  const parts = firstOf(partsOf(rows), "panel", route, "panels", 24);
  const room =
    parts.items.length === 1
      ? shownCount(route, "rows", ROWS_OF_A_LONE_PANEL)
      : Math.max(6, Math.floor(ROWS_IN_ALL / parts.items.length));
  return {
    controls: choice({
      label: "Sort by",
      name: "sort",
      options: [...orders().keys()],
      value: route.get("sort") || "name",
    }),
    body: [
      parts.items.map((part) => speedPanel(figures, part, room)),
      parts.more,
      note(
        "Figures are medians of rounds, and “Rounds” are those of the device that has fewest. Bars compare within a panel only. An arm's name leads to its runs and raw reports.",
      ),
      rows.some(hasShares) &&
        note(
          "“Page”, “Trips” and “GPU” say how much of a decoded token is spent in the page, in round trips to the GPU, and on the GPU.",
        ),
      flagLegend(rows),
      integration(rows),
    ],
  };
};
