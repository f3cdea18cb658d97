// Where the reader was on each page of the browser's history, so that Back returns there.

interface Place {
  scroll: number;
  /** Both count in the order of the page. */
  openDetails: number[];
  focus: number;
  /** So that a list which has grown meanwhile doesn't give the focus to another row. */
  focusedLink: string | null | undefined;
}

const places = new Map<number, Place>();

const details = (): HTMLDetailsElement[] => [...document.querySelectorAll("details")];
const focusable = (): HTMLElement[] => [
  ...document.querySelectorAll<HTMLElement>("a, button, input, select, summary, [tabindex]"),
];

/** Names the history's current entry. */
export function currentEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state;
}

export function rememberPlace(entry: number): void {
  places.set(entry, {
    scroll: scrollY,
    openDetails: details().flatMap(({ open }, at) => (open ? [at] : [])),
    focus: focusable().indexOf(document.activeElement as HTMLElement),
    focusedLink: document.activeElement?.getAttribute("href"),
  });
}

/** False for an entry that is new. */
export function restorePlace(entry: number): boolean {
  const place = places.get(entry);
  if (!place) return false;
  for (const [at, one] of details().entries()) one.open = place.openDetails.includes(at);
  const all = focusable();
  const focus = [all[place.focus], ...(place.focusedLink ? all : [])].find(
    (it) => it?.getAttribute("href") === place.focusedLink,
  );
  (focus ?? document.querySelector("main"))?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
  return true;
}

/** The browser would scroll the old page, before the new one has come. A reload is left to it. */
export function takeOverScrolling(): void {
  history.scrollRestoration = "manual";
  window.onpagehide = () => {
    history.scrollRestoration = "auto";
  };
}
