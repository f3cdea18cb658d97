// What runs where: model and quantization, against device class and browser.

import type { ResultRow } from "../../gen/paddock/v1/results_pb.js";
import { distinct, groupBy, type Some } from "../collections.ts";
import {
  type Figures,
  figureLink,
  figureTitle,
  isUnfinished,
  type Row,
  settingNames,
} from "../figures.tsx";
import { flagLegend, hasWrongOutput, sharedFlags, sharedFlagsLine } from "../flags.tsx";
import { figureOf, headline, metricHeading } from "../metrics.ts";
import { type Child, firstOf, note, panel } from "../widgets.tsx";
import {
  browser,
  byName,
  engine,
  joined,
  kernels,
  modelFile,
  NONE,
  overrides,
  rate,
} from "../words.ts";
import type { View } from "./view.ts";

const CELLS_AT_FIRST = 1200;

/** What tells a row from the others in its cell. */
function difference(row: Row, cell: Row[], { label }: Figures): string {
  const of = [browser, engine, kernels].filter((of) =>
    cell.some((it) => of(it.subject) !== of(row.subject)),
  );
  const words = (it: Row): string => joined(of.map((of) => of(it.subject)));
  return new Set(cell.map(words)).size === cell.length
    ? words(row)
    : joined([label(row.arm), words(row)]);
}

function entry(row: Row, figures: Figures, shared: string[], name: string): Child {
  const speed = row.ranIn ? "ran" : rate(figureOf(headline(), row));
  const skipped = row.n === 0 && row.notRun > 0;
  const needed = overrides(row.subject) || (row.flags.includes("gpu_overrides") && "GPU");
  let [tone, text] = ["good", `✓ ${speed}`];
  if (row.n === 0 && row.failures > 0) [tone, text] = ["bad", `✕ ${row.errorCauses.join(", ")}`];
  else if (skipped) [tone, text] = ["plain", isUnfinished(row) ? "not run yet" : "not run"];
  else if (hasWrongOutput(row)) [tone, text] = ["bad", "✕ wrong output"];
  else if (row.n === 0) [tone, text] = ["warn", "ran, not counted"];
  else if (row.failures > 0) [tone, text] = ["warn", `! ${speed}`];
  else if (needed) [tone, text] = ["warn", `(✓) ${speed}`];
  const flags = row.flags.filter((flag) => !shared.includes(flag) && flag !== "gpu_overrides");
  // It may run only with these, which neither its row nor its column names.
  const settings = [row.subject?.engineOptions.replaceAll(",", ", "), row.subject?.browserFlags];
  return (
    <a
      class={tone}
      href={figureLink(figures, row)}
      title={figureTitle(row, row.ranIn ? speed : `${speed} ${headline().unit}`)}
    >
      {text}
      {row.n > 0 && row.failures > 0 && <small>{`${row.failures} failed`}</small>}
      {(row.n > 0 || row.failures + row.notRun === 0) && flags.map((flag) => <small>{flag}</small>)}
      {needed && <small>{`needs overrides: ${needed}`}</small>}
      {row.ranIn && <small>{`regime ${row.ranIn}`}</small>}
      {settings.map((it) => it && !name.includes(it) && <small class="long">{it}</small>)}
      {name && <small class="long">{name}</small>}
    </a>
  );
}

function matrix(rows: Some<ResultRow>, figures: Figures): Child {
  const setting = settingNames(rows);
  const classes = groupBy(rows, (row) => [row.deviceClass]).map((own) => ({
    name: own[0].deviceClass,
    settings: distinct(own.map((row) => setting(row) || NONE)),
  }));
  const columns = classes.flatMap(({ name, settings }) => settings.map((own) => `${name}\0${own}`));
  const models = groupBy(rows, ({ subject, arm }) => [
    subject?.model || arm,
    subject?.quant,
    subject?.modelSha256,
  ]).sort(
    ([a], [b]) =>
      Number(a.subject?.modelBytes ?? 0) - Number(b.subject?.modelBytes ?? 0) ||
      byName(a.arm, b.arm),
  );
  const { items, more } = firstOf(
    models,
    "model file",
    figures.route,
    "rows",
    Math.max(10, Math.floor(CELLS_AT_FIRST / columns.length)),
  );
  const shared = sharedFlags(rows.filter(({ n }) => n > 0));
  const line = (own: Some<ResultRow>): Child => {
    const place = (row: ResultRow): string => `${row.deviceClass}\0${setting(row) || NONE}`;
    const cells = new Map(
      groupBy(own, (row) => [place(row)]).map((cell) => [place(cell[0]), cell]),
    );
    const [{ subject, arm }] = own;
    return (
      <tr>
        <th scope="row" title={subject?.model}>
          {figures.modelName(subject) || arm}
          <small>{modelFile(subject)}</small>
        </th>
        {columns.map((column) => (
          <td>
            {cells
              .get(column)
              ?.map((row, _, cell) => entry(row, figures, shared, difference(row, cell, figures)))}
          </td>
        ))}
      </tr>
    );
  };
  return panel(
    rows[0].workload,
    `${metricHeading(headline())} of ${figures.regime} runs, smallest model first`,
    sharedFlagsLine(shared),
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section class="scroll" tabIndex={0} aria-label="Support matrix">
      <table class="matrix">
        <thead>
          <tr>
            <th rowSpan={2} scope="col">
              Model
            </th>
            {classes.map(({ name, settings }) => (
              <th scope="colgroup" colSpan={settings.length}>
                {name}
              </th>
            ))}
          </tr>
          <tr>
            {classes.map(({ settings }) => settings.map((own) => <th scope="col">{own}</th>))}
          </tr>
        </thead>
        <tbody>{items.map(line)}</tbody>
      </table>
    </section>,
    more,
  );
}

export const supportView: View = (figures) => {
  const { items, more } = firstOf(
    groupBy(figures.rows, (row) => [row.workload]),
    "workload",
    figures.route,
    "panels",
    3,
  );
  return {
    body: [
      items.map((rows) => matrix(rows, figures)),
      more,
      note(
        "✓ ran. (✓) ran only with overrides, so a visitor's browser would refuse it. ! ran, and also failed. ✕ failed, or gave wrong output. An empty cell has no run.",
      ),
      flagLegend(figures.rows),
    ],
  };
};
