// Speed against how near each arm's output is to that of a full-precision reference.

import { logAxis } from "../axes.ts";
import { groupBy, type Some } from "../collections.ts";
import {
  type Figures,
  figureLink,
  omissionBadges,
  partCaption,
  partsOf,
  type Row,
} from "../figures.tsx";
import { flagBadges, flagLegend } from "../flags.tsx";
import { metricChoice } from "../metrics.ts";
import { divergenceText, referenceText, topTokenText, wantsQuality } from "../quality.ts";
import { describe } from "../subjects.ts";
import { type Child, choice, code, empty, firstOf, link, note, panel, table } from "../widgets.tsx";
import { count, joined } from "../words.ts";
import { meaningOfBeats, type Tradeoff, tradeoffParts } from "./tradeoff.tsx";
import type { View } from "./view.ts";

interface Measure extends Tradeoff {
  has(row: Row): boolean;
  /** What is weighed against speed, in a sentence. */
  costName: string;
  meaning: string;
}

/** The row has its worst device's figure, and the device that has none may be worse. */
const doubt = ({ flags }: Row): string | undefined =>
  flags.includes("quality_unavailable") ? "its quality is not known on every device" : undefined;

/** A reference scores about 1e-12 against itself, and such rounding must decide no ranking. */
const LEAST_NATS = 1e-6;

const DIVERGENCE: Measure = {
  label: "KL divergence, nats",
  costName: "KL divergence",
  meaning:
    "KL divergence is how far the arm's odds for each next token are from the reference's: 0 is the same, and further left is better. Both axes are logarithmic, but for a place for 0.",
  has: (row) => row.klDivergence !== undefined,
  axis: (values) => logAxis(values, innerWidth < 720 ? 5 : 12),
  place: ({ klDivergence: figure = 0, klLow = figure, klHigh = figure }) => [
    Math.max(0, klLow),
    Math.max(0, figure),
    Math.max(0, klHigh),
  ],
  // A figure with no interval is never clearly better or worse.
  cost: ({ klDivergence = 0, klLow = 0, klHigh = Infinity }) => ({
    value: Math.max(LEAST_NATS, klDivergence),
    low: Math.max(LEAST_NATS, klLow),
    high: Math.max(LEAST_NATS, klHigh),
  }),
  doubt,
  text: divergenceText,
};

const TOP_TOKEN: Measure = {
  label: "Top-1 agreement",
  costName: "the share of tokens that disagree",
  meaning:
    "Top-1 agreement is the share of positions where the arm's likeliest token is the reference's: further right is better. Speed is on a logarithmic axis.",
  has: (row) => row.top1Agreement !== undefined,
  axis: (values) => ({
    domain: [values.reduce((a, b) => Math.min(a, b), 0.95), 1],
    nice: true,
    inset: 16,
    ticks: innerWidth < 720 ? 4 : 8,
    tickFormat: ".1~%",
  }),
  place: ({ top1Agreement: figure = 0, top1Low = figure, top1High = figure }) => [
    top1Low,
    figure,
    top1High,
  ],
  cost: ({ top1Agreement = 0, top1Low = 0, top1High = 1 }) => ({
    value: 1 - top1Agreement,
    low: 1 - top1High,
    high: 1 - top1Low,
  }),
  doubt,
  text: topTokenText,
};

const MEASURES = new Map([
  ["kl", DIVERGENCE],
  ["top1", TOP_TOKEN],
]);

const HOW_TO: Child = [
  "An arm gets a quality figure when its ",
  code("[[model]]"),
  " table has ",
  code('reference = "FILE.gguf"'),
  ", its engine shows its logits, as wllama and LiteRT-LM don't, and its quality check has run without failing.",
];

function withoutFigure(rows: Some<Row>, figures: Figures): Child {
  const description = describe(rows, figures);
  const { items, more } = firstOf(rows, "row", figures.route, "rows", 12);
  return panel(
    `${rows[0].deviceClass}: no quality figure`,
    joined([partCaption(rows[0]), description.shared, `${count(rows.length, "row")}, not ranked`]),
    table(
      ["Arm", "Notes"],
      items.map((row) => [
        [
          link(figureLink(figures, row), figures.label(row.arm)),
          <small>{description.own(row)}</small>,
        ],
        [omissionBadges(row), flagBadges(row.flags)],
      ]),
    ),
    more,
  );
}

function partPanels(rows: Some<Row>, figures: Figures, measure: Measure): Child {
  // Figures of no known reference may be of different ones.
  const references = groupBy(rows.filter(measure.has), (row) => [
    row.referenceSha256 || row.subject?.modelSha256 || row.arm,
  ]);
  const [lacking, ...others] = rows.filter((row) => !measure.has(row));
  return [
    references.map((own) =>
      panel(
        own[0].deviceClass,
        joined([
          partCaption(own[0]),
          `against the ${referenceText(own[0])}`,
          describe(own, figures).shared,
        ]),
        tradeoffParts(own, figures, measure),
      ),
    ),
    lacking && withoutFigure([lacking, ...others], figures),
  ];
}

export const qualityView: View = (figures) => {
  const { route, rows, all } = figures;
  if (!all.some(wantsQuality)) return { body: empty("No arm has a quality figure. ", HOW_TO) };
  const name = MEASURES.has(route.get("quality")) ? route.get("quality") : "kl";
  const measure = MEASURES.get(name) ?? DIVERGENCE;
  const { items, more } = firstOf(partsOf(rows), "group", route, "panels", 4);
  return {
    controls: [
      metricChoice(route),
      choice({
        label: "Quality",
        name: "quality",
        options: [...MEASURES.keys()],
        value: name,
        labelOf: (option) => MEASURES.get(option)?.label.split(",")[0] ?? option,
      }),
    ],
    body: [
      items.map((part) => partPanels(part, figures, measure)),
      more,
      meaningOfBeats(measure.costName, "A quality's range is its 95% interval, in brackets."),
      note(
        measure.meaning,
        " A class's figure is that of its device with the highest divergence. Figures against different references can't be compared, so each has its own panel.",
      ),
      !rows.every(measure.has) && note(HOW_TO),
      flagLegend(rows),
    ],
  };
};
