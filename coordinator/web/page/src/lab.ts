// The lab, through LabService.
import { type Client, createClient } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import {
  type CampaignSummary,
  type GetCampaignResponse,
  LabService,
} from "../gen/paddock/v1/lab_pb.js";
import type { ResultRow } from "../gen/paddock/v1/results_pb.js";
import { sessionHeaders } from "./session.ts";
import { type CampaignSource, Memo } from "./source.ts";

export const lab: Client<typeof LabService> = createClient(
  LabService,
  createGrpcWebTransport({
    baseUrl: ".",
    interceptors: [
      (next) => (request) => {
        request.header.set("Authorization", sessionHeaders().Authorization);
        return next(request);
      },
    ],
  }),
);

async function gather<Message, Row>(
  stream: AsyncIterable<Message>,
  pick: (message: Message) => Row | undefined,
): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const message of stream) {
    const row = pick(message);
    if (row) rows.push(row);
  }
  return rows;
}

const listOf = (value?: string): string[] => (value === undefined ? [] : [value]);

/** While this stays the same, so does all that is derived from the campaign. */
const versionOf = (summary?: CampaignSummary, jobsDone = 0): unknown[] => [
  String(summary?.id),
  summary?.state,
  summary?.measured,
  summary?.failed,
  summary?.notRun,
  summary?.importedRecords,
  jobsDone,
];

const campaignMemo = { version: "", memo: new Memo() };
const trendMemo = new Memo();

export function sourceOf(about: GetCampaignResponse): CampaignSource {
  const campaign = String(about.summary?.id);
  const version = versionOf(about.summary, about.progress?.jobsDone).join();
  if (campaignMemo.version !== version) Object.assign(campaignMemo, { version, memo: new Memo() });
  const { memo } = campaignMemo;
  return {
    about,
    results: (regime) =>
      memo.get(["results", regime], () =>
        gather(lab.streamResults({ campaign, filter: { regimes: [regime] } }), ({ row }) => row),
      ),
    runs: (wanted) =>
      memo.get(["runs", wanted], () => {
        const filter = {
          devices: listOf(wanted.device),
          deviceClasses: [wanted.deviceClass],
          arms: listOf(wanted.arm),
          workloads: [wanted.workload],
        };
        return gather(lab.streamRuns({ campaign, filter }), ({ record }) => record);
      }),
    failures: () =>
      memo.get(["failures"], () => gather(lab.streamFailures({ campaign }), ({ row }) => row)),
    comparisons: (baseline, deviceClasses) =>
      memo.get(["comparisons", baseline, deviceClasses], () =>
        gather(
          lab.streamComparisons({ campaign, baseline, filter: { deviceClasses } }),
          ({ row }) => row,
        ),
      ),
  };
}

export function resultsOfModel(summary: CampaignSummary, model: string): Promise<ResultRow[]> {
  return trendMemo.get([versionOf(summary), model], () =>
    gather(
      lab.streamResults({ campaign: String(summary.id), filter: { models: [model] } }),
      ({ row }) => row,
    ),
  );
}
