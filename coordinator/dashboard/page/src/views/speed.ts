// Decode and prefill of each arm, in a panel for each device class and workload.
import type { ResultRow } from "../../gen/paddock/v1/results_pb.js";
import { distinct, largest, type Some } from "../collections.ts";
import { type Child, h } from "../dom.ts";
import { type Figures, figureLink, omissionBadges, partCaption, partsOf } from "../figures.ts";
import { flagLegend, hasWrongOutput, ownFlags, sharedFlags, sharedFlagsLine } from "../flags.ts";
import { describe } from "../subjects.ts";
import { bar, choice, firstOf, link, note, panel, shownCount, table } from "../widgets.ts";
import { byName, count, joined, NONE, percent, rate } from "../words.ts";
import type { View } from "./view.ts";

const ORDERS = new Map<string, (a: ResultRow, b: ResultRow) => number>([
  ["name", (a, b) => byName(a.arm, b.arm)],
  ["decode", (a, b) => (b.decodeTokS ?? 0) - (a.decodeTokS ?? 0)],
  ["prefill", (a, b) => (b.prefillTokS ?? 0) - (a.prefillTokS ?? 0)],
  ["size", (a, b) => Number(a.subject?.modelBytes ?? 0) - Number(b.subject?.modelBytes ?? 0)],
]);

const ROWS_OF_A_LONE_PANEL = 250;
const ROWS_IN_ALL = 120;

function speedPanel(figures: Figures, rows: Some<ResultRow>, room: number): Child {
  const { route, label } = figures;
  const [first] = rows;
  const shared = sharedFlags(rows.filter(({ n }) => n > 0));
  const description = describe(rows);
  const rateCell = (of: (row: ResultRow) => number | undefined): ((row: ResultRow) => Child) => {
    const top = largest(rows.map(of));
    return (row) => {
      const value = of(row);
      if (value === undefined)
        return row.n === 0 && row.failures > 0 ? h("span.bad", "failed") : NONE;
      return h(
        "span.measure",
        h("span", rate(value)),
        bar(value / top, hasWrongOutput(row) ? "bad" : "plain"),
      );
    };
  };
  const [decode, prefill] = [rateCell((row) => row.decodeTokS), rateCell((row) => row.prefillTokS)];
  const sorted = rows.toSorted(ORDERS.get(route.get("sort")) ?? ORDERS.get("name"));
  const cells = sorted
    .slice(0, room)
    .map((row) => [
      [link(figureLink(figures, row), label(row.arm)), h("small", description.own(row))],
      decode(row),
      percent(row.spread),
      prefill(row),
      percent(row.prefillSpread),
      String(row.fewestRounds),
      [
        omissionBadges(row),
        ownFlags(row, shared),
        row.devices > 1 &&
          h(
            "small",
            joined(
              [
                `${row.devices} devices`,
                row.deviceSpread !== undefined && `${percent(row.deviceSpread)} apart`,
              ],
              ", ",
            ),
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
      ["Arm", "Decode tok/s", ">Spread", "Prefill tok/s", ">Spread", ">Rounds", "Notes"],
      cells,
    ),
    rest.length > 0 &&
      h(
        "p.more",
        `${count(rest.length, "more row")}, ${failing} with failures. `,
        link(route.with(onlyPanel), "Show all"),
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
    lines.length > 0 &&
    h(
      "section.legend",
      h("h2", "Engines"),
      h(
        "ul",
        lines.map((line) => h("li", line)),
      ),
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
      options: [...ORDERS.keys()],
      value: route.get("sort") || "name",
    }),
    body: [
      parts.items.map((part) => speedPanel(figures, part, room)),
      parts.more,
      note(
        "Figures are medians of rounds, and “Rounds” are those of the device that has fewest. Bars compare within a panel only. An arm's name leads to its runs and raw reports.",
      ),
      flagLegend(rows),
      integration(rows),
    ],
  };
};
