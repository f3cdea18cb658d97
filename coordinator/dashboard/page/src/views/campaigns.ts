import type { Page } from "../app.ts";
import { h } from "../dom.ts";
import { lab } from "../lab.ts";
import { address, type Route } from "../route.ts";
import { choice, code, empty, filterBar, link, shownCount, stateBadge, table } from "../widgets.ts";
import { when } from "../words.ts";
import { jobCounts } from "./progress.ts";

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
      h("h1", "Campaigns"),
      rows.length === 0 && !state
        ? empty(
            "This lab has no campaigns yet. ",
            code("paddock run"),
            " runs the demo, and ",
            code("paddock import FILE"),
            " brings in results.",
          )
        : [
            filterBar(
              choice({ label: "State", name: "state", options: STATES, value: state, any: "All" }),
            ),
            rows.length === 0
              ? empty(`No campaign is ${state}.`)
              : h("section.panel", table(["Campaign", ">Id", "State", "Submitted", "Jobs"], rows)),
          ],
      nextPageToken &&
        h("p.more", link(route.with({ rows: String(2 * pageSize) }), "Show older ones")),
    ],
  };
}
