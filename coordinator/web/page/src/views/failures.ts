// Failures by cause, and the jobs that never ran.
import type { FailureRow } from "../../gen/paddock/v1/results_pb.js";
import { groupBy, largest, type Some, sum } from "../collections.ts";
import { type Child, h } from "../dom.ts";
import { armKey, type Figures, figureAddress } from "../figures.ts";
import {
  badge,
  bar,
  choice,
  empty,
  firstOf,
  link,
  log,
  panel,
  reportLink,
  table,
} from "../widgets.ts";
import { count, joined } from "../words.ts";
import type { View } from "./view.ts";

const total = (rows: FailureRow[]): number => sum(rows.map(({ failures }) => failures));

function causePanel(rows: Some<FailureRow>, { route, source }: Figures, room: number): Child {
  const [first] = rows;
  const { items, more } = firstOf(rows, "row", route, "rows", room);
  return panel(
    first.errorCause,
    first.advice,
    table(
      ["Arm", "Phase", ">Failures", "First failure", "Evidence"],
      items.map((row) => [
        [
          link(figureAddress(source.about.summary?.id, { ...row, regime: "warm" }), row.arm),
          h("small", joined([row.deviceClass, row.workload])),
        ],
        [
          joined([row.check && `${row.check} check`, row.errorPhase]),
          row.errorFault === "lab" && [" ", badge("the lab's fault")],
        ],
        [String(row.failures), row.devices > 1 && h("small", count(row.devices, "device"))],
        [
          h("span.message", row.errorMessage),
          h("small", `on ${row.device}`),
          (row.console || row.browserLog) &&
            h(
              "details",
              h("summary", "Logs"),
              [row.console, row.browserLog].map((text) => text && log(text)),
            ),
        ],
        reportLink(row.attemptId),
      ]),
    ),
    more,
  );
}

function notRun({ route, source, rows }: Figures): Child {
  const { items, more } = firstOf(
    rows.filter((row) => row.notRun > 0),
    "row",
    route,
    "skipped",
    10,
  );
  return (
    items.length > 0 &&
    panel(
      "Not run",
      "These jobs never started, and are not failures.",
      table(
        ["Arm", ">Jobs", "Why"],
        items.map((row) => [
          [
            link(figureAddress(source.about.summary?.id, row), row.arm),
            h("small", joined([row.deviceClass, row.workload])),
          ],
          String(row.notRun),
          row.reasons.map((reason) => h("div", reason)),
        ]),
      ),
      more,
    )
  );
}

export const failuresView: View = async (figures) => {
  const { route } = figures;
  const wanted = new Set(figures.rows.map(armKey));
  const unfiltered = figures.rows.length === figures.all.length;
  const rows = (await figures.source.failures()).filter(
    (row) => unfiltered || wanted.has(armKey(row)),
  );
  const causes = groupBy(rows, (row) => [row.errorCause]).sort((a, b) => total(b) - total(a));
  const most = largest(causes.map(total));
  const shown = causes.filter(([{ errorCause }]) => [errorCause, ""].includes(route.get("cause")));
  return {
    controls: choice({
      label: "Cause",
      name: "cause",
      options: causes.map(([row]) => row.errorCause),
      value: route.get("cause"),
      any: "All",
    }),
    body: [
      causes.length === 0
        ? empty("Nothing failed.")
        : panel(
            "Failures by cause",
            "Failed attempts, in any regime",
            table(
              ["Cause", "Category", "Attempts", ">Arms", ">Classes"],
              causes.map((own) => [
                link(route.with({ cause: own[0].errorCause }), own[0].errorCause),
                own[0].errorCategory,
                h("span.measure", h("span", String(total(own))), bar(total(own) / most, "bad")),
                String(new Set(own.map(({ arm }) => arm)).size),
                String(new Set(own.map(({ deviceClass }) => deviceClass)).size),
              ]),
            ),
          ),
      shown.map((own) => causePanel(own, figures, shown.length === 1 ? 50 : 8)),
      notRun(figures),
    ],
  };
};
