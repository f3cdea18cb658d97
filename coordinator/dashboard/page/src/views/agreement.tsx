// How faithfully each quantization's output follows the one that it was checked against.
import type { RunRecord } from "../../gen/paddock/v1/results_pb.js";
import { distinct, groupBy, type Some } from "../collections.ts";
import {
  affordableClasses,
  type Figures,
  figureLink,
  figureTitle,
  omissionBadges,
  type Row,
} from "../figures.tsx";
import { flagBadges, flagLegend, hasWrongOutput } from "../flags.tsx";
import { type Description, describe } from "../subjects.ts";
import { badge, type Child, firstOf, link, note, panel, type Tone, table } from "../widgets.tsx";
import { byName, count, joined, NONE, percent, quant, reference } from "../words.ts";
import type { View } from "./view.ts";

/** The strip's right end. Anything higher stands there. */
const CEILING = 0.2;

/** A check that doesn't tell near ties apart counts every token that differs. */
const wrongShare = ({ wrongTokenRate, agreementRate = 1 }: Row): number =>
  wrongTokenRate ?? 1 - agreementRate;

const isChecked = (row: Row): boolean =>
  (row.agreementRate ?? row.wrongTokenRate) !== undefined || hasWrongOutput(row);

const worstFirst = (a: Row, b: Row): number =>
  Number(hasWrongOutput(b)) - Number(hasWrongOutput(a)) ||
  wrongShare(b) - wrongShare(a) ||
  (a.agreementRate ?? 1) - (b.agreementRate ?? 1);

function toneOf(row: Row): Tone {
  if (hasWrongOutput(row)) return "bad";
  return ["same", "near_ties"].includes(row.agreement) ? "good" : "warn";
}

/** Whose tokens these runs were checked against. */
export const references = (runs: RunRecord[]): string =>
  distinct(runs.map(({ checkedAgainst }) => reference(checkedAgainst))).join(", ");

const ARMS_AT_FIRST = 3;

function quantLine(
  rows: Some<Row>,
  figures: Figures,
  description: Description,
  runs: RunRecord[],
): Child[] {
  // The check is made once for an arm, whatever its workloads.
  const checked = groupBy(rows.filter(isChecked).sort(worstFirst), (row) => [row.arm]).map(
    ([row]) => row,
  );
  const [worst] = checked;
  const wrong = checked.filter(hasWrongOutput);
  const listed = wrong.length > 0 ? wrong : [worst ?? rows[0]];
  const armLine = (row: Row): Child => (
    <div>
      {link(figureLink(figures, row), figures.label(row.arm))}
      <small>{description.own(row)}</small>
      {hasWrongOutput(row) && (
        <small>
          {joined(
            [
              row.agreement,
              row.wrongTokenRate !== undefined && `${percent(row.wrongTokenRate)} wrong tokens`,
              row.agreementRate !== undefined && `${percent(row.agreementRate)} agreement`,
            ],
            ", ",
          )}
        </small>
      )}
      {omissionBadges(row)}
      {flagBadges(row.flags)}
    </div>
  );
  const against = references(runs.filter(({ arm }) => arm === worst?.arm));
  const failing = distinct(rows.filter(({ failures }) => failures > 0).map(({ arm }) => arm));
  const total = distinct(rows.map(({ arm }) => arm)).length;
  return [
    quant(rows[0].subject) || "unknown",
    worst ? percent(worst.wrongTokenRate) : NONE,
    worst ? percent(worst.agreementRate) : NONE,
    [
      // One model's fault is not its quantization's.
      wrong.length > 0
        ? badge(`wrong in ${wrong.length} of ${count(checked.length, "arm")}`, "bad")
        : badge(worst?.agreement || "not checked", worst && toneOf(worst)),
      against && <small>{`against ${against}`}</small>,
    ],
    worst && (
      <span class="strip">
        {checked.map((row) => (
          // biome-ignore lint/a11y/useAnchorContent: a dot for a pointer, named by its title
          <a
            class={`point ${toneOf(row)}`}
            href={figureLink(figures, row)}
            title={figureTitle(row, `${percent(wrongShare(row))} wrong`)}
            tabIndex={-1}
            style={`left:${(100 * Math.min(1, wrongShare(row) / CEILING)).toFixed(1)}%`}
          />
        ))}
      </span>
    ),
    `${checked.length} of ${total}`,
    [
      listed.slice(0, ARMS_AT_FIRST).map(armLine),
      listed.length > ARMS_AT_FIRST && (
        <details>
          <summary>{count(listed.length - ARMS_AT_FIRST, "more wrong arm")}</summary>
          {listed.slice(ARMS_AT_FIRST).map(armLine)}
        </details>
      ),
      total > 1 && failing.length > 0 && (
        <small>{`${count(failing.length, "arm")} with failures`}</small>
      ),
    ],
  ];
}

async function classPanel(rows: Some<Row>, figures: Figures, withRuns: boolean): Promise<Child> {
  const [{ deviceClass }] = rows;
  const quants = groupBy(rows, (row) => [quant(row.subject)]).sort(
    ([a], [b]) =>
      (a.subject?.bitsPerWeight ?? 0) - (b.subject?.bitsPerWeight ?? 0) ||
      byName(quant(a.subject), quant(b.subject)),
  );
  // Only run records say what a check was made against.
  const arms = distinct(quants.map((own) => own.filter(isChecked).sort(worstFirst)[0]?.arm));
  const runs = withRuns && arms.length > 0 ? await figures.source.runs({ deviceClass, arms }) : [];
  const description = describe(rows, figures);
  return panel(
    deviceClass,
    joined(["The figures are those of each quantization's worst arm", description.shared]),
    table(
      [
        "Quantization",
        ">Wrong tokens",
        ">Agreement",
        "Reading",
        "0% wrong │ 20%",
        ">Arms checked",
        "Wrong arms, or the worst",
      ],
      quants.map((own) => quantLine(own, figures, description, runs)),
    ),
  );
}

export const agreementView: View = async (figures) => {
  const { rows, route } = figures;
  const classes = groupBy(rows, (row) => [row.deviceClass]);
  const { items, more } = firstOf(classes, "panel", route, "panels", 8);
  const [affordable] = affordableClasses(
    figures,
    items.map(([{ deviceClass }]) => deviceClass),
  );
  return {
    body: [
      await Promise.all(
        items.map((own) => classPanel(own, figures, affordable.includes(own[0].deviceClass))),
      ),
      more,
      note(
        "An arm is fed a reference's greedy tokens one at a time. Agreement is the share that it picks too, and wrong tokens are those that it misses by more than a near tie. Each dot is an arm. Past the line, at 10%, its output is wrong; where agreement is under 90%, it is so from 3%.",
      ),
      flagLegend(rows),
    ],
  };
};
