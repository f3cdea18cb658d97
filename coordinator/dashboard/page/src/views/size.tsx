// Speed against the size of the model's download.

import { logAxis } from "../axes.ts";
import { partCaption, partsOf, type Row } from "../figures.tsx";
import { flagLegend } from "../flags.tsx";
import { exactly } from "../front.ts";
import { metricChoice } from "../metrics.ts";
import { describe } from "../subjects.ts";
import { empty, firstOf, note, panel } from "../widgets.tsx";
import { count, joined, size } from "../words.ts";
import { meaningOfBeats, type Tradeoff, tradeoffParts } from "./tradeoff.tsx";
import type { View } from "./view.ts";

const bytesOf = (row: Row): number => Number(row.subject?.modelBytes ?? 0);

const SIZE: Tradeoff = {
  label: "Model size",
  axis: (values) => ({ ...logAxis(values, innerWidth < 720 ? 4 : 10), tickFormat: size }),
  place: (row) => [bytesOf(row), bytesOf(row), bytesOf(row)],
  cost: (row) => exactly(bytesOf(row)),
  text: (row) => size(bytesOf(row)),
};

export const sizeView: View = (figures) => {
  const rows = figures.rows.filter((row) => bytesOf(row) > 0);
  if (rows.length === 0) return { body: empty("No model's size is known.") };
  const { items, more } = firstOf(partsOf(rows), "panel", figures.route, "panels", 4);
  const unknown = figures.rows.length - rows.length;
  return {
    controls: metricChoice(figures.route),
    body: [
      items.map((part) =>
        panel(
          part[0].deviceClass,
          joined([partCaption(part[0]), describe(part, figures).shared]),
          tradeoffParts(part, figures, SIZE),
        ),
      ),
      more,
      meaningOfBeats("size", "A size is exact."),
      note(
        "Both axes are logarithmic. The size is what a visitor downloads of the model. Quality has no part in this ranking, and a smaller file usually writes worse.",
      ),
      unknown > 0 && note(`The other views also have ${count(unknown, "row")} of no known size.`),
      flagLegend(rows),
    ],
  };
};
