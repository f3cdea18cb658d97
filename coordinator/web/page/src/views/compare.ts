// Each arm against a baseline, with its interval.
import { Code, ConnectError } from "@connectrpc/connect";
import type { Comparison, ResultRow } from "../../gen/paddock/v1/results_pb.js";
import { distinct, largest, type Some } from "../collections.ts";
import { type Child, h } from "../dom.ts";
import {
  affordableClasses,
  armKey,
  type Figures,
  figureAddress,
  metricChoice,
  metricName,
  partCaption,
  partsOf,
} from "../figures.ts";
import { flagLegend, hasWrongOutput, ownFlags, sharedFlags, sharedFlagsLine } from "../flags.ts";
import { badge, choice, empty, firstOf, link, note, panel, stateBadge, table } from "../widgets.ts";
import { byName, NONE } from "../words.ts";
import type { View } from "./view.ts";

const SAME_WITHIN = 1.05;

function baselineOptions(rows: ResultRow[]): string[] {
  const pairings = (["engine", "backend", "browser"] as const).flatMap((key) => {
    const values = distinct(rows.map(({ subject }) => subject?.[key]));
    return values.length > 1 ? values.map((value) => `${key}=${value}`) : [];
  });
  return [...pairings, ...distinct(rows.map(({ arm }) => arm))];
}

/** On a log scale around 1, which reaches to `reach` either way. */
function interval(row: Comparison, reach: number): Child {
  if (row.ratio === undefined) return false;
  const place = (ratio: number): number =>
    50 + 50 * Math.max(-1, Math.min(1, Math.log(ratio) / reach));
  const between = (low: number, high: number): { style: string } => ({
    style: `left:${place(low).toFixed(1)}%;right:${(100 - place(high)).toFixed(1)}%`,
  });
  const tone = { faster: ".good", slower: ".bad" }[row.verdict] ?? "";
  return h(
    `span.interval${tone}`,
    { "aria-hidden": "true" },
    h("span.band", between(1 / SAME_WITHIN, SAME_WITHIN)),
    row.ciLow !== undefined &&
      row.ciHigh !== undefined &&
      h("span.range", between(row.ciLow, row.ciHigh)),
    h("span.point", { style: `left:${place(row.ratio).toFixed(1)}%` }),
  );
}

function comparePanel(rows: Some<Comparison>, { route, source, label }: Figures): Child {
  const [first] = rows;
  const id = source.about.summary?.id;
  const shared = sharedFlags(rows.filter(({ ratio }) => ratio !== undefined));
  const lacksRatio = (row: Comparison): number => Number(row.ratio === undefined);
  const sorted = rows.toSorted((a, b) => lacksRatio(a) - lacksRatio(b) || byName(a.arm, b.arm));
  const against = (row: Comparison): Child =>
    row.baseline && [
      "against ",
      link(figureAddress(id, { ...row, arm: row.baseline }), label(row.baseline)),
    ];
  const oneBaseline = rows.every(({ baseline }) => baseline === first.baseline);
  const reach = 0.15 + 1.1 * largest(rows.map(({ ratio = 1 }) => Math.abs(Math.log(ratio))));
  const { items, more } = firstOf(sorted, "arm", route, "rows", 50);
  return panel(
    first.deviceClass,
    [`${partCaption(first)} · ${metricName(route)} `, oneBaseline && against(first)],
    sharedFlagsLine(shared),
    table(
      ["Arm", ">Ratio", ">95% interval", "Slower │ faster", "Verdict", ">Rounds", "Notes"],
      items.map((row) => [
        [link(figureAddress(id, row), label(row.arm)), !oneBaseline && h("small", against(row))],
        row.ratio?.toFixed(3) ?? NONE,
        row.ciLow === undefined ? NONE : `${row.ciLow.toFixed(3)} to ${row.ciHigh?.toFixed(3)}`,
        interval(row, reach),
        stateBadge(row.verdict),
        String(row.n),
        [
          row.errorCauses.length > 0 && [
            badge(
              `${row.failures} failed against ${row.baselineFailures}: ${row.errorCauses.join(", ")}`,
              "bad",
            ),
            " ",
          ],
          ownFlags(row, shared),
          [row.reason, ...row.differences].map((line) => line && h("small", line)),
        ],
      ]),
    ),
    more,
  );
}

export const compareView: View = async (figures) => {
  const { route, source, rows, all, regime } = figures;
  const arms = distinct(all.map(({ arm }) => arm));
  if (arms.length < 2) return { body: empty("There is one arm, and nothing to compare it with.") };
  if (regime === "first_ever" || source.onlyBaseline === "") {
    return { body: empty("First-ever runs and support sweeps are never compared.") };
  }
  const [shown, shownNote] = affordableClasses(
    figures,
    distinct(rows.map(({ deviceClass }) => deviceClass)),
  );
  const there = all.filter(({ deviceClass }) => shown.includes(deviceClass));
  const measured = distinct(
    there.filter((row) => row.n > 0 && !row.ranIn && !hasWrongOutput(row)).map(({ arm }) => arm),
  );
  const usual =
    source.about.campaign?.arms.find(({ name }) => measured.includes(name))?.name ??
    measured[0] ??
    there[0]?.arm;
  const baseline = source.onlyBaseline ?? (route.get("baseline") || usual || "");
  const controls = [
    source.onlyBaseline === undefined &&
      choice({
        label: "Baseline",
        name: "baseline",
        options: baselineOptions(there),
        value: baseline,
        labelOf: figures.label,
      }),
    metricChoice(route),
  ];

  let comparisons: Comparison[];
  try {
    comparisons = await source.comparisons(baseline, shown);
  } catch (error) {
    if (!(error instanceof ConnectError) || error.code !== Code.NotFound) throw error;
    return { controls, body: empty(error.rawMessage) };
  }
  const wanted = new Set(rows.map(armKey));
  const matching = comparisons.filter(
    (row) => row.metric === `${metricName(route)}_tok_s` && wanted.has(armKey(row)),
  );
  // An arm that never ran has only a warm row, and must not drop out of another regime's table.
  const inRegime = new Set(matching.filter((row) => row.regime === regime).map(armKey));
  const compared = matching
    .filter(
      (row) =>
        row.regime === regime ||
        (row.regime === "warm" && row.ratio === undefined && !inRegime.has(armKey(row))),
    )
    .map((row) => ({ ...row, regime }));
  return {
    controls,
    body: [
      shownNote,
      compared.length > 0
        ? partsOf(compared).map((part) => comparePanel(part, figures))
        : empty(`Nothing here can be compared with ${baseline}.`),
      note(
        "A ratio is the arm's speed over its baseline's, allowing for drift. The shaded band is ±5%: an interval inside it that includes 1 is “same”.",
      ),
      flagLegend(compared),
    ],
  };
};
