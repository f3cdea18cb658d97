import type { FlagEntry } from "../gen/paddock/v1/glossary_pb.js";
import { distinct } from "./collections.ts";
import { glossary } from "./glossary.ts";
import { badge, type Child } from "./widgets.tsx";
import { sentence } from "./words.ts";

const WRONG_OUTPUT = "inconsistent";

/** An imported record may have flags that are none of Paddock's. */
export const flagNamed = (flag: string): FlagEntry | undefined =>
  glossary.flags.find(({ name }) => name === flag);

const meaningOf = (flag: string): string =>
  sentence(flagNamed(flag)?.meaning ?? "unknown to this version of Paddock");

interface Flagged {
  flags: string[];
}

export const hasWrongOutput = ({ flags }: Flagged): boolean => flags.includes(WRONG_OUTPUT);

export const flagBadges = (flags: string[]): Child =>
  flags.map((flag) => [badge(flag, flag === WRONG_OUTPUT ? "bad" : "warn", meaningOf(flag)), " "]);

/** The flags that all of several rows have are said once, above them. Wrong output never is. */
export function sharedFlags(rows: Flagged[]): string[] {
  const [first, second] = rows;
  if (!first || !second) return [];
  return first.flags.filter(
    (flag) => flag !== WRONG_OUTPUT && rows.every(({ flags }) => flags.includes(flag)),
  );
}

export const sharedFlagsLine = (flags: string[]): Child =>
  flags.length > 0 && <p class="note">Every figure: {flagBadges(flags)}</p>;

export const ownFlags = (row: Flagged, shared: string[]): Child =>
  flagBadges(row.flags.filter((flag) => !shared.includes(flag)));

/** Says what each flag of these rows means. */
export function flagLegend(rows: Flagged[]): Child {
  const flags = distinct(rows.flatMap((row) => row.flags));
  return (
    flags.length > 0 && (
      <section class="legend">
        <h2>Flags</h2>
        <ul>
          {flags.map((flag) => (
            <li>
              {flagBadges([flag])}
              {meaningOf(flag)}
            </li>
          ))}
        </ul>
      </section>
    )
  );
}
