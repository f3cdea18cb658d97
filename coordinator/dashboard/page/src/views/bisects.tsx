// The searches for commits to blame, and each one's steps.
import type { Bisect, BisectFinding, BisectStep } from "../../gen/paddock/v1/bisect_pb.js";
import type { Page } from "../app.tsx";
import { lab } from "../lab.ts";
import { address } from "../route.ts";
import { badge, type Child, code, empty, link, note, panel, table } from "../widgets.tsx";
import { count, joined, NONE, when } from "../words.ts";
import { intervalText } from "./interval.tsx";
import { progressView } from "./progress.tsx";
import { metricName } from "./standing.tsx";

const shortId = (id = ""): Child => code(id.slice(0, 12));

const HARMS = new Map([
  ["slower", "A slowdown"],
  ["fails", "A failure"],
  ["inconsistent", "Wrong output"],
]);

export async function bisectsPage(): Promise<Page> {
  const { bisects } = await lab.listBisects({});
  const rows = bisects.map((it) => [
    link(address(["bisects", String(it.id)]), `Bisect ${it.id}`),
    badge(it.state),
    when(it.startedAt),
    [shortId(it.good), " to ", shortId(it.bad)],
    String(it.steps),
    [it.culprits.map((id) => [shortId(id), " "]), it.ranges > 0 && count(it.ranges, "range")],
  ]);
  return {
    title: "Bisects",
    live: true,
    body: [
      <h1>Bisects</h1>,
      rows.length === 0 ? (
        empty("This lab has no bisects yet. ", code("paddock bisect"), " starts one.")
      ) : (
        <section class="panel">
          {table(["Bisect", "State", "Started", "Commits", ">Steps", "Found"], rows)}
        </section>
      ),
    ],
  };
}

function finding({ commits }: Bisect, it: BisectFinding): Child {
  const harm = HARMS.get(it.regression);
  return it.culprit ? (
    <li>
      {harm} comes from {shortId(it.badCommit)} {commits[it.bad]?.subject}
    </li>
  ) : (
    <li>
      {harm ? `${harm} lies` : "A regression may lie"} after {shortId(it.goodCommit)} and up to{" "}
      {shortId(it.badCommit)}, which is {count(it.bad - it.good, "commit")}: {it.reason}.
    </li>
  );
}

function stepLine({ commits }: Bisect, step: BisectStep, at: number): Child[] {
  const name = `${at + 1}. ${step.purpose}`;
  const tone = step.outcome === "good" || step.outcome === "bad" ? step.outcome : "warn";
  return [
    step.campaignId ? link(address(["campaigns", String(step.campaignId), "compare"]), name) : name,
    [shortId(commits[step.commit]?.id), <small>{commits[step.commit]?.subject}</small>],
    shortId(commits[step.baseline]?.id),
    [
      step.outcome ? badge(step.outcome, tone) : badge("not ended"),
      <small>{joined([step.regression, step.reason])}</small>,
    ],
    [step.ratio?.toFixed(3) ?? NONE, <small>{metricName(step.metric)}</small>],
    intervalText({ ...step, verdict: "" }),
    step.rounds > 0 ? String(step.rounds) : NONE,
  ];
}

export async function bisectPage(id: string): Promise<Page> {
  const { bisect } = await lab.getBisect({ id: /^\d{1,18}$/.test(id) ? BigInt(id) : -1n });
  if (!bisect) return { title: "Not found", body: empty("The lab has no such bisect.") };
  const { commits, steps, findings } = bisect;
  const live = bisect.state !== "finished";
  const running = steps.find((step) => step.campaignId && !step.outcome);
  const progress =
    running && (await lab.getCampaign({ campaign: String(running.campaignId) })).progress;
  const unbuildable = commits.filter((commit) => commit.unbuildable);
  return {
    title: `Bisect ${id}`,
    live,
    body: [
      <h1>
        Bisect {id} {badge(bisect.state)}
      </h1>,
      note(
        joined([when(bisect.startedAt), count(commits.length - 1, "commit"), bisect.deviceClass]),
      ),
      <div>{progress && !progress.finished && progressView(progress)}</div>,
      findings.length > 0
        ? panel("Found", "", <ul>{findings.map((it) => finding(bisect, it))}</ul>)
        : !live && empty("Nothing is to blame: no regression was confirmed."),
      steps.length > 0 &&
        panel(
          "Steps",
          "A ratio is the commit's speed over that of the one it ran against.",
          table(
            ["Step", "Commit", "Against", "Outcome", ">Ratio", ">95% interval", ">Rounds"],
            steps.map((step, at) => stepLine(bisect, step, at)),
          ),
        ),
      unbuildable.length > 0 &&
        note(
          "Skipped, for not building: ",
          unbuildable.map((it) => [shortId(it.id), " "]),
        ),
    ],
  };
}
