// How faithfully each quantization's GPU output follows the CPU's.
import type { ResultRow } from "../../gen/paddock/v1/results_pb.js";
import { distinct, groupBy, type Some } from "../collections.ts";
import { type Child, h } from "../dom.ts";
import { type Figures, figureAddress, figureTitle, omissionBadges } from "../figures.ts";
import { flagBadges, flagLegend } from "../flags.ts";
import { badge, empty, firstOf, link, note, panel, type Tone, table } from "../widgets.ts";
import { byName, count, NONE, percent } from "../words.ts";
import type { View } from "./view.ts";

const TONES = new Map<string, Tone>([
  ["same", "good"],
  ["near_ties", "good"],
  ["borderline", "warn"],
]);
const toneOf = (row: ResultRow): Tone => TONES.get(row.agreement) ?? "bad";

/** The strip's left end. Anything lower stands there. */
const FLOOR = 0.8;

function quantLine(rows: Some<ResultRow>, { source, label }: Figures): Child[] {
  // The check is made once for an arm, whatever its workloads.
  const arms = groupBy(rows, ({ arm, agreementRate }) => [arm, agreementRate]).map(([row]) => row);
  const checked = arms
    .filter((row) => row.agreementRate !== undefined)
    .sort((a, b) => (a.agreementRate ?? 0) - (b.agreementRate ?? 0));
  const [lowest] = checked;
  const href = (row: ResultRow): string => figureAddress(source.about.summary?.id, row);
  const failing = arms.filter(({ failures }) => failures > 0);
  const total = distinct(arms.map(({ arm }) => arm)).length;
  return [
    rows[0].subject?.quant || "unknown",
    lowest ? percent(lowest.agreementRate) : NONE,
    lowest ? badge(lowest.agreement, toneOf(lowest)) : badge("not checked"),
    lowest &&
      h(
        "span.strip",
        checked.map((row) => {
          const place = Math.max(0, ((row.agreementRate ?? 0) - FLOOR) / (1 - FLOOR));
          const title = figureTitle(row, percent(row.agreementRate));
          return h(`a.point.${toneOf(row)}`, {
            href: href(row),
            title,
            tabindex: "-1",
            style: `left:${(100 * place).toFixed(1)}%`,
          });
        }),
      ),
    `${distinct(checked.map(({ arm }) => arm)).length} of ${total}`,
    [
      link(href(lowest ?? rows[0]), label((lowest ?? rows[0]).arm)),
      h("div", omissionBadges(lowest ?? rows[0]), flagBadges((lowest ?? rows[0]).flags)),
      total > 1 &&
        failing.length > 0 &&
        h("small", `${count(failing.length, "arm")} with failures`),
    ],
  ];
}

export const agreementView: View = (figures) => {
  const rows = figures.rows.filter(
    (row) => row.subject?.backend === "webgpu" || row.agreementRate !== undefined,
  );
  if (rows.length === 0)
    return {
      body: empty("Only WebGPU arms are checked against the CPU, and there are none here."),
    };
  const { items, more } = firstOf(
    groupBy(rows, (row) => [row.deviceClass]),
    "panel",
    figures.route,
    "panels",
    8,
  );
  return {
    body: [
      items.map((own) => {
        const quants = groupBy(own, (row) => [row.subject?.quant]).sort(
          ([a], [b]) =>
            (a.subject?.bitsPerWeight ?? 0) - (b.subject?.bitsPerWeight ?? 0) ||
            byName(a.subject?.quant ?? "", b.subject?.quant ?? ""),
        );
        return panel(
          own[0].deviceClass,
          `Arms with ${figures.regime} runs`,
          table(
            [
              "Quantization",
              ">Lowest",
              "Reading",
              "Each arm, 80% to 100%",
              ">Arms checked",
              "Lowest arm",
            ],
            quants.map((quant) => quantLine(quant, figures)),
          ),
        );
      }),
      more,
      note(
        "Agreement is the share of the CPU's greedy tokens that the GPU picks too, when fed them one at a time. The lines are at 90% and 95%; under 90%, the output is wrong.",
      ),
      flagLegend(rows),
    ],
  };
};
