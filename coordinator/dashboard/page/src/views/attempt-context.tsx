// Whose an attempt is. A raw report doesn't say, so its address says where to look that up.
import type { DeviceAttempt } from "../../gen/paddock/v1/fleet_pb.js";
import { figureAddress } from "../figures.tsx";
import { address, type Route } from "../route.ts";
import type { CampaignSource } from "../source.ts";
import { type Child, facts, link } from "../widgets.tsx";

const campaignLink = (id: bigint | undefined, name = ""): Child =>
  link(address(["campaigns", String(id)]), name);

const deviceLink = (name: string): Child => link(address(["device"], { name }), name);

const context = (pairs: [string, Child][]): Child => (
  <section class="panel">{facts(pairs)}</section>
);

/** Nothing unless the campaign has a run record of that very attempt. */
export async function contextInCampaign(source: CampaignSource, route: Route): Promise<Child> {
  const id = route.get("id");
  const records = await source.runs({
    deviceClass: route.get("class"),
    device: route.get("device"),
    arms: [route.get("arm")],
  });
  const own = records.find(({ attemptId }) => attemptId === id);
  const record = own ?? records.find(({ consistencyAttemptId }) => consistencyAttemptId === id);
  if (!record) return undefined;
  const { summary } = source.about;
  const isTimed = own !== undefined && !own.check;
  const hasPage = !source.isReport && !summary?.importedRecords;
  return context([
    ["Campaign", campaignLink(summary?.id, summary?.name)],
    ["Arm", link(figureAddress(summary?.id, record, ""), record.arm)],
    ["Device", hasPage ? deviceLink(record.device) : record.device],
    ["Workload", isTimed && record.workload],
    ["Round", isTimed && record.round?.toString()],
    ["Job", !isTimed && "a check of its output"],
  ]);
}

export const contextOnDevice = (device: string, attempt: DeviceAttempt): Child =>
  context([
    ["Campaign", campaignLink(attempt.campaignId, attempt.campaign)],
    ["Arm", attempt.arm],
    ["Device", deviceLink(device)],
    ["Workload", attempt.round > 0 && attempt.workload],
    ["Round", attempt.round > 0 && String(attempt.round)],
    ["Job", attempt.round === 0 && "a check of its output"],
  ]);
