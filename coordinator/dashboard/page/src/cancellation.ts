// The lab keeps a job that was stopped with its campaign as a failed attempt. To a reader, that
// would say that its arm fails, so here it is a job that was not run.
import type { CampaignSummary } from "../gen/paddock/v1/lab_pb.js";
import type { ResultRow } from "../gen/paddock/v1/results_pb.js";
import { armKey } from "./figures.tsx";
import type { CampaignSource } from "./source.ts";

export const CANCELLED = "cancelled";

const wasEnded = (summary?: CampaignSummary): boolean =>
  ["ending", "cancelled", "expired"].includes(summary?.state ?? "");

/** A row that has other causes too doesn't say how many of its failures each has. */
const isOnlyStopped = ({ errorCauses }: { errorCauses: string[] }): boolean =>
  errorCauses.join() === CANCELLED;

export const stoppedAsNotRun = (
  summary: CampaignSummary | undefined,
  rows: ResultRow[],
): ResultRow[] =>
  rows.map((row) =>
    wasEnded(summary) && isOnlyStopped(row)
      ? { ...row, notRun: row.notRun + row.failures, failures: 0, errorCauses: [] }
      : row,
  );

export function withStoppedAsNotRun(source: CampaignSource): CampaignSource {
  if (!wasEnded(source.about.summary)) return source;
  return {
    ...source,
    results: async () => stoppedAsNotRun(source.about.summary, await source.results()),
    runs: async (wanted) =>
      (await source.runs(wanted)).map((it) =>
        it.errorCause === CANCELLED ? { ...it, status: "not_run", excludedReason: CANCELLED } : it,
      ),
    failures: async (classes) => {
      const rows = await source.results();
      const mixed = new Set(rows.filter((it) => it.errorCauses.length > 1).map(armKey));
      return (await source.failures(classes)).filter(
        (row) => row.errorCause !== CANCELLED || mixed.has(armKey(row)),
      );
    },
    comparisons: async (...wanted) =>
      (await source.comparisons(...wanted)).map((row) =>
        isOnlyStopped(row) ? { ...row, failures: 0, baselineFailures: 0, errorCauses: [] } : row,
      ),
  };
}
