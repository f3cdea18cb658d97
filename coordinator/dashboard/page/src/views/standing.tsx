// What a running campaign has found so far.
import type { WatchCampaignResponse } from "../../gen/paddock/v1/lab_pb.js";
import { distinct } from "../collections.ts";
import { metricNamed } from "../metrics.ts";
import { badge, type Child, stateBadge, table } from "../widgets.tsx";
import { count, joined, NONE } from "../words.ts";
import { interval, intervalText, isDrawn, reachOf, scaleHeading } from "./interval.tsx";

interface Placed {
  deviceClass: string;
  workload: string;
}

/** Its class and its workload, each only where the rows differ in it. */
const placeAmong = (rows: Placed[], row: Placed): string =>
  joined(
    (["deviceClass", "workload"] as const).map(
      (key) => distinct(rows.map((other) => other[key])).length > 1 && row[key],
    ),
  );

export const metricName = (name: string): string => name && metricNamed(name).shortName;

export function standingView({ comparisons, failures }: WatchCampaignResponse): Child {
  const reach = reachOf(comparisons.filter((row) => isDrawn(row, row.flags)));
  return [
    comparisons.length > 0 &&
      table(
        ["So far", "Metric", ">Ratio", ">95% interval", scaleHeading(comparisons), ">Rounds"],
        comparisons.map((row) => [
          [
            `${row.arm} against ${row.baseline} `,
            row.regression && stateBadge("regression"),
            <small>{placeAmong(comparisons, row)}</small>,
          ],
          metricName(row.metric),
          row.ratio?.toFixed(3) ?? NONE,
          intervalText(row),
          isDrawn(row, row.flags) && interval(row, reach),
          String(row.n),
        ]),
      ),
    failures.length > 0 && (
      <ul>
        {failures.slice(0, 4).map((row) => (
          <li>
            {badge(`${count(row.failures, "failure")}: ${row.errorCause}`, "bad")}{" "}
            {joined([row.arm, placeAmong(failures, row)])}
          </li>
        ))}
      </ul>
    ),
  ];
}
