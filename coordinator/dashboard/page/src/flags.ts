import { distinct } from "./collections.ts";
import { type Child, h, template } from "./dom.ts";
import { badge } from "./widgets.ts";

const meanings = new Map(
  [...template("flags").querySelectorAll<HTMLTableRowElement>("tbody tr")].flatMap(({ cells }) =>
    [...(cells[0]?.querySelectorAll("code") ?? [])].map(
      (name) => [name.textContent, cells[1]?.textContent ?? ""] as const,
    ),
  ),
);

interface Flagged {
  flags: string[];
}

export const hasWrongOutput = ({ flags }: Flagged): boolean => flags.includes("inconsistent");

export const flagBadges = (flags: string[]): Child =>
  flags.map((flag) => [
    badge(flag, flag === "inconsistent" ? "bad" : "warn", meanings.get(flag)),
    " ",
  ]);

/** The flags that all of several rows have are said once, above them. Wrong output never is. */
export function sharedFlags(rows: Flagged[]): string[] {
  const [first, second] = rows;
  if (!first || !second) return [];
  return first.flags.filter(
    (flag) => flag !== "inconsistent" && rows.every(({ flags }) => flags.includes(flag)),
  );
}

export const sharedFlagsLine = (flags: string[]): Child =>
  flags.length > 0 && h("p.note", "Every figure: ", flagBadges(flags));

export const ownFlags = (row: Flagged, shared: string[]): Child =>
  flagBadges(row.flags.filter((flag) => !shared.includes(flag)));

/** Says what each flag of these rows means. */
export function flagLegend(rows: Flagged[]): Child {
  const flags = distinct(rows.flatMap((row) => row.flags));
  return (
    flags.length > 0 &&
    h(
      "section.legend",
      h("h2", "Flags"),
      h(
        "ul",
        flags.map((flag) =>
          h("li", flagBadges([flag]), meanings.get(flag) ?? "Unknown to this version of Paddock"),
        ),
      ),
    )
  );
}
