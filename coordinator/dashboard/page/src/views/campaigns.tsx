import type { Page } from "../app.tsx";
import { lab } from "../lab.ts";
import { address, type Route } from "../route.ts";
import {
  type Child,
  choice,
  empty,
  filterBar,
  link,
  prose,
  shownCount,
  stateBadge,
  table,
} from "../widgets.tsx";
import { when } from "../words.ts";
import { HOW_TO_ADD_DEVICES } from "./fleet.tsx";
import { jobCounts } from "./progress.tsx";

const STATES = [
  "running",
  "paused",
  "stopped",
  "ending",
  "finished",
  "cancelled",
  "expired",
  "imported",
];

async function firstSteps(): Promise<Child> {
  const { devices } = await lab.listDevices({ states: ["idle", "busy"], pageSize: 1 });
  return empty(
    "This lab has no campaigns yet. ",
    devices.length > 0
      ? prose("`paddock run` runs the demo.")
      : prose(`No device is ready to run one. ${HOW_TO_ADD_DEVICES}`),
    prose(" `paddock import FILE` brings in results."),
  );
}

export async function campaignsPage(route: Route): Promise<Page> {
  const state = route.get("state");
  const pageSize = shownCount(route, "rows", 25);
  const { campaigns, nextPageToken } = await lab.listCampaigns({
    newestFirst: true,
    states: state ? [state] : [],
    pageSize,
  });
  const rows = campaigns.map((summary) => [
    link(address(["campaigns", String(summary.id)]), summary.name),
    String(summary.id),
    stateBadge(summary.state),
    when(summary.submittedAt),
    jobCounts(summary),
  ]);
  return {
    title: "Campaigns",
    live: true,
    body: [
      <h1>Campaigns</h1>,
      rows.length === 0 && !state
        ? await firstSteps()
        : [
            filterBar(
              choice({ label: "State", name: "state", options: STATES, value: state, any: "All" }),
            ),
            rows.length === 0 ? (
              empty(`No campaign is ${state}.`)
            ) : (
              <section class="panel">
                {table(["Campaign", ">Id", "State", "Submitted", "Jobs"], rows)}
              </section>
            ),
          ],
      nextPageToken && (
        <p class="more">{link(route.with({ rows: String(2 * pageSize) }), "Show older ones")}</p>
      ),
    ],
  };
}
