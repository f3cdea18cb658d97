// A row's figures, by the glossary's metrics.
import type { MetricEntry as Metric } from "../gen/paddock/v1/glossary_pb.js";
import type { GetCampaignResponse } from "../gen/paddock/v1/lab_pb.js";
import { type ResultRow, ResultRowSchema, type RunRecord } from "../gen/paddock/v1/results_pb.js";
import { glossary } from "./glossary.ts";
import { divergenceText, topTokenText } from "./quality.ts";
import type { Route } from "./route.ts";
import { type Child, choice } from "./widgets.tsx";
import { energy, percent, rate, size, withUnit } from "./words.ts";

export type { Metric };

const PROPERTIES = new Map(ResultRowSchema.fields.map(({ name, localName }) => [name, localName]));

function numberIn(row: ResultRow | RunRecord, field: string): number | undefined {
  const value: number | bigint | undefined = Reflect.get(row, PROPERTIES.get(field) ?? "");
  return value === undefined ? undefined : Number(value);
}

export const figureOf = (metric: Metric, row: ResultRow | RunRecord): number | undefined =>
  numberIn(row, metric.name);

export const spreadOf = (metric: Metric, row: ResultRow): number | undefined =>
  numberIn(row, metric.spreadField);

/** The figure that stands for a row. */
export const headline = (): Metric => glossary.metrics[0] as Metric;

/** Tables have a column for each. */
export const rates = (): Metric[] =>
  glossary.metrics.filter(({ unit, compared }) => unit === "tok/s" && compared);

/** For a column or an axis. */
export const metricHeading = ({ label, unit }: Metric): string => `${label} ${unit}`;
export const shortHeading = ({ shortName, unit }: Metric): string => `${shortName} ${unit}`;

/** With its unit. Empty where the row has none. */
export function figureText(metric: Metric, row: ResultRow): string {
  const value = figureOf(metric, row);
  if (value === undefined) return "";
  if (metric.name === "kl_divergence") return `${divergenceText(row)} ${metric.unit}`;
  if (metric.name === "top1_agreement") return topTokenText(row);
  if (!metric.unit) return value.toFixed(3);
  if (metric.unit === "share") return percent(value);
  if (metric.unit === "bytes") return size(value);
  if (metric.unit === "J") return energy(value, row.energyMeter);
  return metric.unit === "ms" ? withUnit(value, "ms") : `${rate(value)} ${metric.unit}`;
}

/** Rows with no figure go last. */
export const bestFirst =
  (metric: Metric) =>
  (a: ResultRow, b: ResultRow): number => {
    const cost = (row: ResultRow): number => {
      const value = figureOf(metric, row);
      if (value === undefined) return Number.MAX_VALUE;
      return metric.lowerIsBetter ? value : -value;
    };
    return cost(a) - cost(b);
  };

const usual = (): Metric[] => glossary.metrics.filter(({ compared }) => compared);

/** Those that a campaign's comparisons have unless others are asked for. */
export const metricsOf = ({ campaign }: GetCampaignResponse): Metric[] =>
  campaign?.metrics.length ? campaign.metrics.map(metricNamed) : usual();

export const metricNamed = (wanted: string): Metric =>
  glossary.metrics.find(({ name }) => name === wanted) ?? headline();

export const chosenMetric = (route: Route, among = usual()): Metric =>
  among.find(({ shortName }) => shortName === route.get("metric")) ?? among[0] ?? headline();

export const metricChoice = (route: Route, among = usual()): Child =>
  choice({
    label: "Metric",
    name: "metric",
    options: among.map(({ shortName }) => shortName),
    value: chosenMetric(route, among).shortName,
  });
