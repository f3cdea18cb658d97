// Draws the page that the address names, and keeps it up to date.

import { render, type VNode } from "preact";
import { currentEntry, rememberPlace, restorePlace, takeOverScrolling } from "./place.ts";
import { Route } from "./route.ts";
import { type Child, prose } from "./widgets.tsx";

export interface Page {
  title: string;
  body: Child;
  /** Whether it may change by itself. */
  live?: boolean;
  /** Whether it is one of a campaign's tabs. */
  isTab?: boolean;
}

export interface Site {
  /** Each is a label and an address. */
  links: [string, string][];
  /** The label of the link that a route belongs under. */
  sectionOf(route: Route): string;
  /** It comes before the address is read, and may change it. */
  arrive?(): Promise<void>;
  page(route: Route): Promise<Page>;
  /** For a failure that trying again won't mend. */
  finalError(error: unknown): Page | undefined;
  /** For any other. */
  troubleOf(error: unknown): string;
}

const REFRESH_MS = 2000;
// A page that is slow to make asks seldom, so that a large campaign can't keep the lab busy.
const IDLE_SHARE = 5;

const main = (): HTMLElement | null => document.querySelector("main");

interface Shown {
  route: Route;
  page: Page;
  /** While it stays the same, so do focus, scrolling and open details. */
  visit: number;
  /** Its entry in the browser's history. */
  entry: number;
}

function frame(site: Site, { route, page, visit }: Shown, trouble: string): VNode {
  const section = site.sectionOf(route);
  return (
    <>
      <button class="skip" type="button" onClick={() => main()?.focus()}>
        Skip to content
      </button>
      <header>
        <span class="brand">Paddock</span>
        <nav aria-label="Site">
          {site.links.map(([label, href]) => (
            <a href={href} aria-current={label === section ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
      </header>
      <p class="trouble" role="status" id="trouble">
        {trouble && prose(trouble)}
      </p>
      <main key={visit} tabIndex={-1} class={trouble && "stale"}>
        {page.body}
      </main>
    </>
  );
}

let redraw = async (): Promise<void> => {};

/** Draws the page again now, as after a change to the lab. */
export const refresh = (): Promise<void> => redraw();

export function start(site: Site): void {
  const app = document.getElementById("app") as HTMLElement;
  let turn = 0;
  let timer = 0;
  let shown: Shown | undefined;

  function show(route: Route, page: Page): void {
    // From one tab to the next, focus stays on the tabs.
    const staysOnTabs = page.isTab && document.activeElement?.closest(".tabs");
    const moves = shown && shown.route.path.join() !== route.path.join() && !staysOnTabs;
    const entry = currentEntry();
    const left = shown && shown.entry !== entry ? shown.entry : undefined;
    if (left !== undefined) rememberPlace(left);
    shown = { route, page, entry, visit: (shown?.visit ?? 0) + (moves ? 1 : 0) };
    render(frame(site, shown, ""), app);
    takeOverScrolling();
    if (!(left !== undefined && restorePlace(entry)) && moves) {
      main()?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    document.title = `${page.title} · Paddock`;
  }

  /** What was shown stays, also where the address has moved on. */
  function showTrouble(error: unknown): void {
    const trouble = `Not up to date, and trying again: ${site.troubleOf(error)}.`;
    const route = new Route(location.hash);
    if (!shown) show(route, { title: "No answer", body: undefined });
    const behind = shown?.route.with({}) !== route.with({}) && shown?.page.body;
    const words = behind ? `${trouble} Below is the page that you came from.` : trouble;
    if (shown) render(frame(site, shown, words), app);
  }

  async function draw(refreshing = false): Promise<void> {
    clearTimeout(timer);
    const own = ++turn;
    const started = performance.now();
    if (!refreshing) document.body.ariaBusy = "true";
    let live = true;
    try {
      await site.arrive?.();
      const route = new Route(location.hash);
      const page = await site.page(route);
      if (own !== turn) return;
      show(route, page);
      live = page.live ?? false;
    } catch (error) {
      if (own !== turn) return;
      const page = site.finalError(error);
      live = !page;
      if (page) show(new Route(location.hash), page);
      else showTrouble(error);
    }
    document.body.ariaBusy = "false";
    const pause = Math.max(REFRESH_MS, IDLE_SHARE * (performance.now() - started));
    if (live) timer = window.setTimeout(() => document.hidden || draw(true), pause);
  }

  redraw = () => draw(true);
  addEventListener("hashchange", () => draw());
  document.addEventListener("visibilitychange", () => document.hidden || draw(true));
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth === width) return;
    width = innerWidth;
    clearTimeout(timer);
    timer = window.setTimeout(() => draw(true), 200);
  });
  draw();
}
