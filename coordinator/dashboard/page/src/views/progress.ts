import type {
  CampaignSummary,
  DeviceActivity,
  WatchCampaignResponse,
} from "../../gen/paddock/v1/lab_pb.js";
import { Phase } from "../../gen/paddock/v1/page_pb.js";
import { type Child, h } from "../dom.ts";
import { count, joined, span } from "../words.ts";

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

function doing({ job, phase, waitingFor }: DeviceActivity): string {
  if (!job) return `waiting for ${waitingFor}`;
  const task = job.check ? `consistency, ${job.check} pass` : `${job.workload}, round ${job.round}`;
  return joined([job.arm, task, phaseName(phase?.phase, phase?.run)]);
}

export function progressView(progress: WatchCampaignResponse): Child {
  const total = progress.jobsDone + progress.jobsLeft;
  const left = progress.state === "running" && `about ${span(progress.timeLeft)} left`;
  const lines = [
    ...progress.devices.map((activity) => h("li", h("b", activity.device), " ", doing(activity))),
    ...progress.otherDevices.map(({ devices, waitingFor }) =>
      h(
        "li",
        h("b", count(devices, "other device")),
        " ",
        waitingFor ? `waiting for ${waitingFor}` : "running jobs",
      ),
    ),
  ];
  return h(
    "section.panel.progress",
    h(
      "label",
      joined([`${progress.jobsDone} of ${count(total, "job")}`, left], ", "),
      h("progress", { value: String(progress.jobsDone), max: String(total) }),
    ),
    h("ul", lines.slice(0, 4)),
    lines.length > 4 && h("details", h("summary", "More devices"), h("ul", lines.slice(4))),
  );
}
