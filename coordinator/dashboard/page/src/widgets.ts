// The parts that pages are made of.
import { type Child, h } from "./dom.ts";
import { address, type Route } from "./route.ts";
import { count } from "./words.ts";

export type Tone = "good" | "bad" | "warn" | "plain";

export const link = (href: string, ...children: Child[]): HTMLElement =>
  h("a", { href }, ...children);

export const reportLink = (attemptId: string, label = "raw report"): Child =>
  attemptId && h("a.short", { href: address(["attempt"], { id: attemptId }) }, label);

export const badge = (text: string, tone: Tone = "plain", title?: string): HTMLElement =>
  h(`span.badge.${tone}`, { title }, text);

const TONES = new Map<string, Tone>([
  ...["running", "busy", "faster", "pass"].map((word) => [word, "good"] as const),
  ...["quarantined", "revoked", "slower", "regression"].map((word) => [word, "bad"] as const),
  ...["paused", "stopped", "ending", "cancelled", "expired", "drained", "offline", "undecided"].map(
    (word) => [word, "warn"] as const,
  ),
]);

/** Of a campaign, a device or a comparison. */
export const stateBadge = (state: string): HTMLElement => badge(state, TONES.get(state));

export const note = (...children: Child[]): HTMLElement => h("p.note", ...children);

export const empty = (...children: Child[]): HTMLElement => h("p.empty", ...children);

export const code = (text: string): HTMLElement => h("code", text);

export const panel = (title: Child, subtitle: Child, ...children: Child[]): HTMLElement =>
  h("section.panel", h("h2", title), subtitle && note(subtitle), ...children);

/** The two halves of a scale's heading stand over its two ends. */
function heading(label: string): Child {
  const ends = label.split(" │ ");
  return ends.length > 1
    ? h(
        "span.ends",
        ends.map((end) => h("span", end)),
      )
    : label;
}

/**
 * A heading that starts with > is of a column of numbers, and "LEFT │ RIGHT" is of a scale. On a
 * phone, rows become cards.
 */
export function table(headings: string[], rows: Child[][]): HTMLElement {
  const labels = headings.map((heading) => heading.replace(/^>/, ""));
  const kinds = headings.map((heading) => (heading.startsWith(">") ? ".number" : ""));
  const cardLabels = labels.map((label) => {
    const [start, end] = label.split(" │ ");
    return { "data-label": start, "data-end": end };
  });
  const cell = (content: Child, at: number): HTMLElement =>
    at === 0 ? h("th", { scope: "row" }, content) : h(`td${kinds[at]}`, cardLabels[at], content);
  return h(
    "table.rows",
    h(
      "thead",
      h(
        "tr",
        labels.map((label, at) => h(`th${kinds[at]}`, { scope: "col" }, heading(label))),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}

/** Facts that are not known are left out. */
export const facts = (pairs: [string, Child][]): HTMLElement =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );

export const bar = (fraction: number, tone: Tone = "plain"): HTMLElement =>
  h("span.bar", h(`span.${tone}`, { style: `width:${(100 * fraction).toFixed(1)}%` }));

export const log = (text: string): HTMLElement => h("pre", { tabindex: "0" }, text);

interface Choice {
  label: string;
  /** The key in the address. */
  name: string;
  options: string[];
  value: string;
  /** Offers an empty value, under this label. */
  any?: string;
  /** Other keys that a change makes stale. */
  clears?: string;
  labelOf?: (option: string) => string;
}

/** Nothing where there is nothing to choose. */
export function choice({
  label,
  name,
  options,
  value,
  any,
  clears,
  labelOf = String,
}: Choice): Child {
  const all = !value || options.includes(value) ? options : [...options, value];
  if (all.length < 2 && !(any && value)) return false;
  return h(
    "label",
    label,
    h(
      "select",
      { name, "data-clears": clears },
      any && h("option", { value: "" }, any),
      all.map((option) =>
        h("option", { value: option, selected: option === value }, labelOf(option)),
      ),
    ),
  );
}

export const filterBar = (...controls: Child[]): HTMLElement =>
  h("div.filters", { role: "group", "aria-label": "Filters" }, controls);

/** How many of a long list to show: `step`, unless the address's `key` asks for more. */
export const shownCount = (route: Route, key: string, step: number): number =>
  Math.max(Math.trunc(Number(route.get(key))) || 0, step);

/** The start of a long list, and a link to more of it. */
export function firstOf<T>(
  items: T[],
  noun: string,
  route: Route,
  key: string,
  step: number,
): { items: T[]; more: Child } {
  const shown = shownCount(route, key, step);
  return {
    items: items.slice(0, shown),
    more:
      items.length > shown &&
      h(
        "p.more",
        `${shown} of ${count(items.length, noun)}. `,
        link(route.with({ [key]: String(4 * shown) }), "Show more"),
      ),
  };
}
