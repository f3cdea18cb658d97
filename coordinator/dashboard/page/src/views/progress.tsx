import type {
  CampaignSummary,
  DeviceActivity,
  WatchCampaignResponse,
} from "../../gen/paddock/v1/lab_pb.js";
import { Phase } from "../../gen/paddock/v1/page_pb.js";
import { type Child, note, prose } from "../widgets.tsx";
import { count, joined, span } from "../words.ts";
import { standingView } from "./standing.tsx";

export const hasEnded = (summary?: CampaignSummary): boolean =>
  ["finished", "cancelled", "expired", "imported"].includes(summary?.state ?? "");

export const jobCounts = (summary: CampaignSummary): string =>
  summary.importedRecords > 0
    ? count(summary.importedRecords, "record")
    : joined(
        [
          `${count(summary.measured, "job")} measured`,
          summary.failed > 0 && `${summary.failed} failed`,
          summary.notRun > 0 && `${summary.notRun} not run`,
          summary.pending > 0 && `${summary.pending} to go`,
        ],
        ", ",
      );

export const phaseName = (phase = Phase.UNSPECIFIED, run = 0): string =>
  phase === Phase.UNSPECIFIED
    ? ""
    : joined([Phase[phase]?.toLowerCase().replace("_", " "), run > 0 && `of run ${run}`], " ");

function doing({ job, phase, waitingFor }: DeviceActivity): Child {
  if (!job) return prose(`waiting for ${waitingFor}`);
  const task = job.check
    ? `checking its output, ${job.check} pass`
    : `${job.workload}, round ${job.round}`;
  return joined([job.arm, task, phaseName(phase?.phase, phase?.run)]);
}

export function progressView(progress: WatchCampaignResponse): Child {
  const total = progress.jobsDone + progress.jobsLeft;
  const outlook = progress.timeLeft
    ? `about ${span(progress.timeLeft)} left${progress.autoRounds ? " in these rounds" : ""}`
    : "time left unknown while a device waits";
  const left = progress.state === "running" && outlook;
  const lines = [
    ...progress.devices.map((activity) => (
      <li>
        <b>{activity.device}</b> {doing(activity)}
      </li>
    )),
    ...progress.otherDevices.map(({ devices, waitingFor }) => (
      <li>
        <b>{count(devices, "other device")}</b>{" "}
        {waitingFor ? prose(`waiting for ${waitingFor}`) : "running jobs"}
      </li>
    )),
  ];
  return (
    <section class="panel progress">
      <label>
        {joined([`${progress.jobsDone} of ${count(total, "job")}`, left], ", ")}
        <progress value={progress.jobsDone} max={total} />
      </label>
      {progress.state === "stopped" &&
        note(
          prose("Nothing gives out its jobs until `paddock serve` or `paddock run --resume` runs."),
        )}
      <ul>{lines.slice(0, 4)}</ul>
      {lines.length > 4 && (
        <details>
          <summary>More devices</summary>
          <ul>{lines.slice(4)}</ul>
        </details>
      )}
      {standingView(progress)}
    </section>
  );
}
