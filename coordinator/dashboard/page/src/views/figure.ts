// One arm's figure, and every run behind it.
import type { ResultRow, RunRecord } from "../../gen/paddock/v1/results_pb.js";
import { type Child, h } from "../dom.ts";
import { armKey, inRegime, omissionBadges, partCaption, REGIMES, usualRegime } from "../figures.ts";
import { flagBadges, flagLegend, ownFlags, sharedFlags, sharedFlagsLine } from "../flags.ts";
import { address, type Route } from "../route.ts";
import type { CampaignSource } from "../source.ts";
import {
  badge,
  choice,
  empty,
  facts,
  filterBar,
  firstOf,
  link,
  panel,
  reportLink,
  table,
} from "../widgets.ts";
import {
  backend,
  browser,
  count,
  energy,
  engine,
  joined,
  kernels,
  modelFile,
  NONE,
  percent,
  rate,
  size,
  withUnit,
} from "../words.ts";
import { references } from "./agreement.ts";

const known = (value: number | undefined, unit: string, digits?: number): Child =>
  value !== undefined && withUnit(value, unit, digits);

function summary(source: CampaignSource, row: ResultRow, records: RunRecord[]): Child {
  const { subject } = row;
  const trend = address(["trend"], {
    name: source.about.summary?.name,
    model: subject?.model,
    regime: row.regime,
  });
  return panel(
    row.arm,
    `${row.deviceClass} · ${partCaption(row)}: ${REGIMES.get(row.regime)}`,
    h("p", omissionBadges(row), flagBadges(row.flags)),
    row.reasons.length > 0 &&
      h(
        "ul.reasons",
        row.reasons.map((reason) => h("li", reason)),
      ),
    facts([
      ["Decode", row.decodeTokS !== undefined && `${rate(row.decodeTokS)} tok/s`],
      ["Prefill", row.prefillTokS !== undefined && `${rate(row.prefillTokS)} tok/s`],
      [
        "Median of",
        (row.decodeTokS ?? row.prefillTokS) !== undefined &&
          (row.devices > 1
            ? `${row.devices} devices, each with ${count(row.fewestRounds, "round")} or more`
            : count(row.fewestRounds, "round")),
      ],
      ["Spread of decode", row.spread !== undefined && percent(row.spread)],
      ["Spread of prefill", row.prefillSpread !== undefined && percent(row.prefillSpread)],
      ["Spread of devices", row.deviceSpread !== undefined && percent(row.deviceSpread)],
      ["First token", known(row.ttftMs, "ms")],
      ["Between tokens, p50", known(row.interTokenP50Ms, "ms")],
      ["Between tokens, p99", known(row.interTokenP99Ms, "ms")],
      ["Load", known(row.loadMs, "ms", 0)],
      ["Peak memory", size(row.peakMemoryBytes)],
      [
        "Energy a token",
        row.energyPerTokenJ !== undefined && energy(row.energyPerTokenJ, row.energyMeter),
      ],
      ["Wait for an idle GPU", known(row.emptyWaitMs, "ms")],
      ["Wrong tokens", row.wrongTokenRate !== undefined && percent(row.wrongTokenRate)],
      [
        "Agreement",
        row.agreementRate !== undefined && `${percent(row.agreementRate)}, ${row.agreement}`,
      ],
      ["Checked against", references(records)],
      ["Model", subject?.model],
      ["File", modelFile(subject)],
      ["Tensors", subject?.tensorTypes],
      ["Backend", backend(subject)],
      ["Flash attention", subject?.flashAttention],
      ["Operations on the CPU", subject?.cpuOperations.replaceAll(",", ", ")],
      ["GPU overrides", subject?.gpuOverrides.replaceAll(",", ", ")],
      ["Browser", browser(subject)],
      ["Engine", joined([engine(subject), subject?.buildConfig])],
      [
        "At the start",
        row.n > 0 &&
          `charging ${row.charging.join("/")}, low power ${row.lowPower.join("/")}, thermal ${row.thermal.join("/")}`,
      ],
      [
        "Across campaigns",
        source.onlyBaseline === undefined && !!subject?.model && link(trend, "Trend of this model"),
      ],
    ]),
  );
}

export const outcome = (record: RunRecord): Child => [
  record.status === "failed" && [
    badge(joined([record.check, `failed: ${record.errorCause}`], " "), "bad"),
    " ",
  ],
  record.status === "not_run" && [badge(`not run: ${record.excludedReason}`), " "],
  record.status === "ok" &&
    !record.counted && [badge(`not counted: ${record.excludedReason}`), " "],
  record.errorMessage && h("small", record.errorMessage),
];

function runTable(records: RunRecord[], route: Route): Child {
  const { items, more } = firstOf(records, "record", route, "rows", 100);
  const shared = sharedFlags(records.filter(({ status }) => status === "ok"));
  const software = ({ subject }: RunRecord): string =>
    joined([browser(subject), engine(subject), kernels(subject)]);
  const mixed = new Set(records.filter(({ status }) => status === "ok").map(software)).size > 1;
  const sample = records.find(({ text }) => text)?.text;
  return panel(
    "Runs",
    "This regime's runs, and every failure, in the order run",
    sharedFlagsLine(shared),
    table(
      [
        "Device",
        ">Position",
        ">Round",
        ">Run",
        ">Decode tok/s",
        ">Prefill tok/s",
        "Notes",
        "Evidence",
      ],
      items.map((record) => [
        [record.device, mixed && h("small", software(record))],
        String(record.position ?? NONE),
        String(record.round ?? NONE),
        String(record.run ?? NONE),
        rate(record.decodeTokS),
        rate(record.prefillTokS),
        [ownFlags(record, shared), outcome(record)],
        [reportLink(record.attemptId), " ", reportLink(record.consistencyAttemptId, "check")],
      ]),
    ),
    more,
    sample && [h("h3", "A sample of its output"), h("pre", { tabindex: "0" }, sample)],
  );
}

export async function figureView(source: CampaignSource, route: Route): Promise<Child> {
  const [deviceClass, workload, arm] = [
    route.get("class"),
    route.get("workload"),
    route.get("arm"),
  ];
  const [all, records] = await Promise.all([
    source.results(),
    source.runs({ deviceClass, workload, arms: [arm] }),
  ]);
  if (records.length === 0) return empty("This campaign has no such figure.");
  const own = all.filter((row) => armKey(row) === armKey({ deviceClass, workload, arm }));
  const regime = route.get("regime") || usualRegime(own);
  const rows = inRegime(own, regime);
  const prompt = source.about.campaign?.workloads.find(({ name }) => name === workload)?.input;
  return [
    filterBar(
      choice({ label: "Regime", name: "regime", options: [...REGIMES.keys()], value: regime }),
    ),
    rows.length > 0
      ? rows.map((row) => summary(source, row, records))
      : empty(`${arm} has no ${regime} figure.`),
    runTable(
      records.filter((record) => record.status !== "ok" || record.regime === regime),
      route,
    ),
    prompt?.case === "prompt" && panel("Prompt", "", h("pre", { tabindex: "0" }, prompt.value)),
    flagLegend([...rows, ...records]),
  ];
}
