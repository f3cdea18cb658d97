// Each arm against a baseline, with its interval.

import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import {
  type Comparison,
  ComparisonSchema,
  type DeviceComparison,
  type ResultRow,
} from "../../gen/paddock/v1/results_pb.js";
import { distinct, groupBy, type Some } from "../collections.ts";
import {
  affordableClasses,
  armKey,
  type Figures,
  figureLink,
  partCaption,
  partsOf,
} from "../figures.tsx";
import { flagLegend, ownFlags, sharedFlags, sharedFlagsLine } from "../flags.tsx";
import { glossary } from "../glossary.ts";
import { chosenMetric, metricChoice, metricNamed, metricsOf } from "../metrics.ts";
import { describe } from "../subjects.ts";
import {
  badge,
  type Child,
  choice,
  code,
  empty,
  firstOf,
  link,
  note,
  panel,
  prose,
  stateBadge,
  table,
} from "../widgets.tsx";
import { byName, count, NONE } from "../words.ts";
import { interval, intervalText, isDrawn, reachOf, scaleHeading } from "./interval.tsx";
import type { View } from "./view.ts";

function baselineOptions(rows: ResultRow[]): string[] {
  const pairings = (["engine", "backend", "browser"] as const).flatMap((key) => {
    const values = distinct(rows.map(({ subject }) => subject?.[key]));
    return values.length > 1 ? values.map((value) => `${key}=${value}`) : [];
  });
  return [...pairings, ...distinct(rows.map(({ arm }) => arm))];
}

const WORDS_FOR_AMOUNTS = new Map([
  ["faster", "better"],
  ["slower", "worse"],
]);

/** A verdict or a regression, as it is said of the row's metric. No memory is "faster". */
const inWordsOf = ({ metric }: Comparison, word: string): string =>
  ["tok/s", "ms"].includes(metricNamed(metric).unit) ? word : (WORDS_FOR_AMOUNTS.get(word) ?? word);

/** What `compare --check` makes of a row. */
const outcome = (row: Comparison): Child =>
  row.outcome && [
    stateBadge(row.outcome),
    [
      row.outcome === "regression" && inWordsOf(row, row.regression),
      row.undecidedReason !== row.reason && row.undecidedReason,
      row.moreRounds !== undefined &&
        `about ${count(row.moreRounds, "more round")} would settle it`,
    ].map((line) => line && <small>{prose(line)}</small>),
  ];

function comparePanel(rows: Some<Comparison>, figures: Figures): Child {
  const { route, label } = figures;
  const [first] = rows;
  const shared = sharedFlags(rows.filter(({ ratio }) => ratio !== undefined));
  const lacksRatio = (row: Comparison): number => Number(row.ratio === undefined);
  const sorted = rows.toSorted((a, b) => lacksRatio(a) - lacksRatio(b) || byName(a.arm, b.arm));
  const against = (row: Comparison): Child =>
    row.baseline && [
      "against ",
      link(figureLink(figures, { ...row, arm: row.baseline }), label(row.baseline)),
    ];
  const oneBaseline = rows.every(({ baseline }) => baseline === first.baseline);
  const arms = new Set(rows.flatMap((row) => [armKey(row), armKey({ ...row, arm: row.baseline })]));
  const description = describe(
    figures.all.filter((row) => arms.has(armKey(row))),
    figures,
  );
  const reach = reachOf(
    rows.flatMap((row) => [row, ...row.byDevice].filter((it) => isDrawn(it, row.flags))),
  );
  const estimate = (it: Comparison | DeviceComparison, row: Comparison): Child[] => [
    it.ratio?.toFixed(3) ?? NONE,
    intervalText(it),
    isDrawn(it, row.flags) && interval(it, reach),
    stateBadge(inWordsOf(row, it.verdict)),
  ];
  const checked = rows.some((row) => row.outcome);
  const armLine = (row: Comparison): Child[] => [
    [
      link(figureLink(figures, row), label(row.arm)),
      <small>{description.own(row)}</small>,
      !oneBaseline && <small>{against(row)}</small>,
    ],
    ...estimate(row, row),
    ...(checked ? [outcome(row)] : []),
    [String(row.n), row.devices > 1 && <small>{`in all, on ${row.devices} devices`}</small>],
    [
      figures.ranIn(row) && [badge(`ran in regime ${figures.ranIn(row)}`), " "],
      row.errorCauses.length > 0 && [
        badge(
          `${row.failures} failed against ${row.baselineFailures}: ${row.errorCauses.join(", ")}`,
          "bad",
        ),
        " ",
      ],
      ownFlags(row, shared),
      [row.reason, ...row.differences].map((line) => line && <small>{prose(line)}</small>),
    ],
  ];
  const deviceLine = (it: DeviceComparison, row: Comparison): Child[] => [
    <span class="part">{`on ${it.device}`}</span>,
    ...estimate(it, row),
    ...(checked
      ? [it.regression && [stateBadge(row.outcome), <small>{inWordsOf(row, it.regression)}</small>]]
      : []),
    "",
    "",
  ];
  const { items, more } = firstOf(sorted, "arm", route, "rows", 50);
  return panel(
    first.deviceClass,
    [
      `${partCaption(first)} · ${metricNamed(first.metric).shortName} `,
      oneBaseline && against(first),
      description.shared && ` · ${description.shared}`,
    ],
    sharedFlagsLine(shared),
    table(
      [
        ...["Arm", ">Ratio", ">95% interval", scaleHeading(rows), "Verdict"],
        ...(checked ? ["Check"] : []),
        ...[">Rounds", "Notes"],
      ],
      items.flatMap((row) => [armLine(row), ...row.byDevice.map((it) => deviceLine(it, row))]),
    ),
    more,
  );
}

/** A pair always has some row. This stands for it in a regime where it has none. */
const withoutFigures = (other: Comparison, regime: string): Comparison => {
  const { deviceClass, workload, arm, baseline, metric, subject } = other;
  const { failures, baselineFailures, errorCauses } = other;
  return {
    ...create(ComparisonSchema, { regime, verdict: "inconclusive" }),
    ...{ deviceClass, workload, arm, baseline, metric, subject },
    ...{ failures, baselineFailures, errorCauses },
    reason: baseline ? `no device has a figure of both arms in regime ${regime}` : other.reason,
  };
};

export const compareView: View = async (figures) => {
  const { route, source, rows, all, regime } = figures;
  const arms = distinct(all.map(({ arm }) => arm));
  if (arms.length < 2) return { body: empty("There is one arm, and nothing to compare it with.") };
  const [shown, shownNote] = affordableClasses(
    figures,
    distinct(rows.map(({ deviceClass }) => deviceClass)),
  );
  const there = all.filter(({ deviceClass }) => shown.includes(deviceClass));
  const baseline =
    (!source.isReport && route.get("baseline")) || (await source.defaultBaseline(shown));
  if (regime === "first_ever" || !baseline) {
    return {
      body: empty("First-ever runs, support sweeps and a class's only arm are never compared."),
    };
  }
  const own = metricsOf(source.about);
  const others = glossary.metrics.filter((it) => it.comparable && !own.includes(it));
  const choices = source.isReport ? own : [...own, ...others];
  const metric = chosenMetric(route, choices);
  const controls = [
    !source.isReport &&
      choice({
        label: "Baseline",
        name: "baseline",
        options: baselineOptions(there),
        value: baseline,
        labelOf: figures.label,
      }),
    metricChoice(route, choices),
  ];

  let comparisons: Comparison[];
  try {
    comparisons = await source.comparisons(
      baseline,
      shown,
      own.includes(metric) ? [] : [metric.name],
    );
  } catch (error) {
    if (!(error instanceof ConnectError) || error.code !== Code.NotFound) throw error;
    return { controls, body: empty(prose(error.rawMessage)) };
  }
  const wanted = new Set(rows.map(armKey));
  const matching = comparisons.filter(
    (row) => row.metric === metric.name && wanted.has(armKey(row)),
  );
  const inRegime = new Set(matching.filter((row) => row.regime === regime).map(armKey));
  const compared = groupBy(matching, (row) => [armKey(row), row.baseline]).flatMap((pair) =>
    inRegime.has(armKey(pair[0]))
      ? pair.filter((row) => row.regime === regime)
      : [withoutFigures(pair[0], regime)],
  );
  return {
    controls,
    body: [
      shownNote,
      compared.length > 0
        ? partsOf(compared).map((part) => comparePanel(part, figures))
        : empty(`Nothing here can be compared with ${baseline}.`),
      note(
        "A ratio is the arm's figure over its baseline's, allowing for drift. The shaded band is ±5%: an interval inside it that includes 1 is “same”. A ratio that says nothing of speed, as of wrong output, is not drawn.",
        compared.some((row) => row.outcome) && [
          " “Check” is what ",
          code("paddock compare --check"),
          " makes of a row.",
        ],
      ),
      flagLegend(compared),
    ],
  };
};
