// A campaign's rows in one regime, as the address filters them.
import type { ResultRow } from "../gen/paddock/v1/results_pb.js";
import { distinct, groupBy, type Some } from "./collections.ts";
import { type Child, h } from "./dom.ts";
import { address, type Route } from "./route.ts";
import type { CampaignSource } from "./source.ts";
import { badge, choice, note } from "./widgets.ts";
import { byName, joined, modelName } from "./words.ts";

export const REGIMES = new Map([
  ["warm", "later runs in a browser process: the engine's speed"],
  ["cold", "the first run of a fresh process, with caches on disk"],
  ["unknown", "runs whose caches' state is not known"],
  ["first_ever", "the first run with empty caches, which is not an engine's speed"],
]);

const FACETS: [name: string, label: string, of: (row: ResultRow) => string | undefined][] = [
  ["class", "Device class", (row) => row.deviceClass],
  ["workload", "Workload", (row) => row.workload],
  ["browser", "Browser", (row) => row.subject?.browser],
  ["backend", "Backend", (row) => row.subject?.backend],
  ["engine", "Engine", (row) => row.subject?.engine],
  ["quant", "Quantization", (row) => row.subject?.quant],
];

/** The keys that go along from one view of a campaign to the next. */
export const FILTER_KEYS = [...FACETS.map(([name]) => name), "regime", "find"];

export interface Figures {
  route: Route;
  source: CampaignSource;
  regime: string;
  all: ResultRow[];
  /** Those that the filters let through. */
  rows: ResultRow[];
  /** An arm's name, without its model's repository or folder where that tells no arms apart. */
  label(arm: string): string;
}

export const armKey = (row: { deviceClass: string; workload: string; arm: string }): string =>
  [row.deviceClass, row.workload, row.arm].join("\0");

/** The lab counts failures in warm rows alone, and they must show in every regime. */
export function withOmissions(rows: ResultRow[], warm: ResultRow[], regime: string): ResultRow[] {
  if (regime === "warm") return warm;
  const merged = [...rows];
  const places = new Map(rows.map((row, at) => [armKey(row), at]));
  for (const row of warm.filter(({ failures, notRun }) => failures + notRun > 0)) {
    const { $typeName, deviceClass, workload, arm, subject } = row;
    const { failures, notRun, errorCauses, reasons } = row;
    const at = places.get(armKey(row)) ?? merged.length;
    places.delete(armKey(row));
    const blank = {
      n: 0,
      devices: 0,
      flags: isUnfinished(row) ? ["unfinished"] : [],
      charging: [],
      lowPower: [],
      thermal: [],
      agreement: "",
    };
    const figure = merged[at] ?? {
      $typeName,
      deviceClass,
      workload,
      arm,
      subject,
      regime,
      ...blank,
    };
    merged[at] = { ...figure, failures, notRun, errorCauses, reasons };
  }
  return merged;
}

/** Warm, unless no run is, as in a support sweep or an import. */
export async function usualRegime(source: CampaignSource): Promise<string> {
  for (const regime of REGIMES.keys()) {
    if ((await source.results(regime)).some(({ n }) => n > 0)) return regime;
  }
  return "warm";
}

function labelsOf(rows: ResultRow[]): (arm: string) => string {
  const arms = new Map(rows.map(({ arm, subject }) => [arm, subject]));
  const labels = new Map(
    [...arms].map(([arm, it]) => [
      arm,
      it?.model && arm.startsWith(it.model) ? modelName(it) + arm.slice(it.model.length) : arm,
    ]),
  );
  const distinctive = new Set(labels.values()).size === labels.size;
  return (arm) => (distinctive && labels.get(arm)) || arm;
}

export async function loadFigures(source: CampaignSource, route: Route): Promise<Figures> {
  const regime = REGIMES.has(route.get("regime")) ? route.get("regime") : await usualRegime(source);
  const [own, warm] = await Promise.all([source.results(regime), source.results("warm")]);
  const all = withOmissions(own, warm, regime).toSorted((a, b) =>
    a.deviceClass === b.deviceClass ? 0 : byName(a.deviceClass, b.deviceClass),
  );
  const wanted = FACETS.map(([name, , of]) => ({ value: route.get(name), of })).filter(
    ({ value }) => value,
  );
  const text = route.get("find").trim().toLowerCase();
  const rows = all.filter(
    (row) =>
      wanted.every(({ value, of }) => of(row) === value) &&
      `${row.arm}\0${row.subject?.model}`.toLowerCase().includes(text),
  );
  return { route, source, regime, all, rows, label: labelsOf(all) };
}

const MANY_ARMS = 8;

export function figureFilters({ route, source, regime, all }: Figures): Child {
  const { onlyClass, about } = source;
  const classes = distinct(about.devices.map(({ deviceClass }) => deviceClass));
  return [
    onlyClass &&
      choice({
        label: "Device class",
        name: "class",
        options: classes,
        value: onlyClass,
        clears: "device",
      }),
    FACETS.filter(([name]) => !onlyClass || name !== "class").map(([name, label, of]) =>
      choice({
        label,
        name,
        options: distinct(all.map(of)),
        value: route.get(name),
        any: "All",
        clears: "device",
      }),
    ),
    choice({ label: "Regime", name: "regime", options: [...REGIMES.keys()], value: regime }),
    (new Set(all.map(({ arm }) => arm)).size > MANY_ARMS || route.get("find")) &&
      h(
        "label",
        "Arm or model",
        h("input", { type: "search", name: "find", value: route.get("find") }),
      ),
  ];
}

export const metricName = (route: Route): string =>
  route.get("metric") === "prefill" ? "prefill" : "decode";

export const metricOf = (
  route: Route,
  row: { decodeTokS?: number | undefined; prefillTokS?: number | undefined },
): number | undefined => (metricName(route) === "prefill" ? row.prefillTokS : row.decodeTokS);

export const metricChoice = (route: Route): Child =>
  choice({
    label: "Metric",
    name: "metric",
    options: ["decode", "prefill"],
    value: metricName(route),
  });

/** Device classes and workloads never share a panel. */
export const partsOf = <Row extends { deviceClass: string; workload: string }>(
  rows: Row[],
): Some<Row>[] => groupBy(rows, (row) => [row.deviceClass, row.workload]);

export const partCaption = (row: { workload: string; regime: string }): string =>
  `${row.workload} · ${row.regime} runs`;

/** Where the runs behind a figure are listed. */
export const figureAddress = (
  campaignId: bigint | undefined,
  row: { deviceClass: string; workload: string; arm: string; regime: string },
): string =>
  address(["campaigns", String(campaignId), "figure"], {
    class: row.deviceClass,
    workload: row.workload,
    arm: row.arm,
    regime: row.regime,
  });

export const isUnfinished = (row: ResultRow): boolean => row.flags.includes("unfinished");

export const omissionBadges = (row: ResultRow): Child => [
  row.failures > 0 && [
    badge(`${row.failures} failed: ${row.errorCauses.join(", ")}`, "bad", row.reasons.join("\n")),
    " ",
  ],
  row.notRun > 0 && [
    badge(
      `${row.notRun} not run${isUnfinished(row) ? " yet" : ""}`,
      "plain",
      row.reasons.join("\n"),
    ),
    " ",
  ],
];

/** For a mark in a chart or a cell of a matrix. */
export const figureTitle = (row: ResultRow, value: string): string =>
  joined(
    [row.arm, `${value}, ${row.regime}, n = ${row.n}`, row.flags.join(", "), ...row.reasons],
    "\n",
  );

/** What the lab must derive afresh is shown for one class at a time past this many rows. */
const MANY_ROWS = 400;

/** Of `classes`, those to ask the lab about, and a note if that is not all. */
export function affordableClasses({ rows }: Figures, classes: string[]): [string[], Child] {
  if (rows.length <= MANY_ROWS || classes.length < 2) return [classes, undefined];
  return [
    classes.slice(0, 1),
    note(
      `Below is the first of ${classes.length} device classes. The filter above has the others.`,
    ),
  ];
}
