// Where each row stands when its speed is weighed against another cost.
import type { ResultRow } from "../gen/paddock/v1/results_pb.js";
import { type Cost, costOfRate, victors } from "./front.ts";
import { glossary } from "./glossary.ts";
import { figureOf, type Metric, spreadOf } from "./metrics.ts";

export type Rank<Row> =
  { is: "unbeaten" } | { is: "beaten"; by: Row } | { is: "unranked"; why: string };

export interface OtherCost<Row> {
  cost(row: Row): Cost;
  /** Why a row's is not to be trusted, if it isn't. */
  doubt?(row: Row): string | undefined;
}

/** Besides those that void a ratio, these say that a speed may not be of the work that it names. */
const DOUBTS = ["support_only", "token_mismatch", "rate_mismatch", "gpu_unproven"];

/** With fewer, a spread says little. */
const FEWEST_ROUNDS = 3;

/** Past this, an arm could be far slower than another, and unbeaten only for being noisy. */
const WIDEST_SPREAD = 0.25;

/** Of its rounds or of its devices, whichever is wider. */
export function widestSpread(metric: Metric, row: ResultRow): number | undefined {
  const known = [spreadOf(metric, row), row.deviceSpread].filter((it) => it !== undefined);
  return known.length > 0 ? Math.max(...known) : undefined;
}

function doubtAbout(row: ResultRow, metric: Metric): string | undefined {
  if (row.flags.includes("inconsistent")) return "its output is wrong";
  if (!figureOf(metric, row)) return `it has no ${metric.shortName} speed here`;
  const flag = row.flags.find(
    (it) => DOUBTS.includes(it) || glossary.flags.find(({ name }) => name === it)?.voidsRatio,
  );
  if (flag) return `it is flagged ${flag}`;
  const ownFault = row.errorCauses.find(
    (it) => glossary.causes.find(({ name }) => name === it)?.fault !== "lab",
  );
  if (ownFault) return `it also failed, with ${ownFault}`;
  if (row.regime === "first_ever") return "a first-ever run is not an engine's speed";
  if (row.fewestRounds < FEWEST_ROUNDS) return `it has under ${FEWEST_ROUNDS} rounds`;
  if ((widestSpread(metric, row) ?? 0) > WIDEST_SPREAD)
    return `its spread is over ${100 * WIDEST_SPREAD}%`;
  return undefined;
}

/** The rows must be of one class, workload and regime. One that is in doubt beats no other. */
export function rank<Row extends ResultRow>(
  rows: Row[],
  metric: Metric,
  other: OtherCost<Row>,
): (row: Row) => Rank<Row> {
  // It would beat them all, and no page can ship it.
  const inBrowser = (row: Row): boolean => row.subject?.browser !== "none";
  const amongBrowsers = rows.some(inBrowser);
  const doubt = (row: Row): string | undefined =>
    amongBrowsers && !inBrowser(row)
      ? "it runs in no browser"
      : (doubtAbout(row, metric) ?? other.doubt?.(row));
  const costs = new Map<Row, [Cost, Cost]>(
    rows
      .filter((row) => !doubt(row))
      .map((row) => [
        row,
        [costOfRate(figureOf(metric, row) ?? 0, widestSpread(metric, row) ?? 0), other.cost(row)],
      ]),
  );
  const victorOf = victors(costs);
  return (row) => {
    const why = doubt(row) ?? (costs.size < 2 && "no other arm here is");
    if (why) return { is: "unranked", why };
    const by = victorOf.get(row);
    return by ? { is: "beaten", by } : { is: "unbeaten" };
  };
}
