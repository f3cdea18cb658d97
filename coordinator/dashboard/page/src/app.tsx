// Draws the page that the address names, and keeps it up to date.
import { render, type VNode } from "preact";
import { Route } from "./route.ts";
import type { Child } from "./widgets.tsx";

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
  page(route: Route): Promise<Page>;
  /** For a failure that trying again won't mend. */
  finalError(error: unknown): Page | undefined;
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
        {trouble}
      </p>
      <main key={visit} tabIndex={-1}>
        {page.body}
      </main>
    </>
  );
}

export function start(site: Site): void {
  const app = document.getElementById("app") as HTMLElement;
  let turn = 0;
  let timer = 0;
  let shown: Shown | undefined;

  function show(route: Route, page: Page, trouble = ""): void {
    // From one tab to the next, focus stays on the tabs.
    const staysOnTabs = page.isTab && document.activeElement?.closest(".tabs");
    const moves = shown && shown.route.path.join() !== route.path.join() && !staysOnTabs;
    shown = { route, page, visit: (shown?.visit ?? 0) + (moves ? 1 : 0) };
    render(frame(site, shown, trouble), app);
    if (moves) {
      main()?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    document.title = `${page.title} · Paddock`;
  }

  async function draw(refreshing = false): Promise<void> {
    clearTimeout(timer);
    const own = ++turn;
    const started = performance.now();
    const route = new Route(location.hash);
    if (!refreshing) document.body.ariaBusy = "true";
    let live = true;
    try {
      const page = await site.page(route);
      if (own !== turn) return;
      show(route, page);
      live = page.live ?? false;
    } catch (error) {
      if (own !== turn) return;
      const page = site.finalError(error);
      const trouble = `Not up to date, and trying again: ${(error as Error).message}`;
      live = !page;
      if (page) show(route, page);
      else if (refreshing && shown) show(shown.route, shown.page, trouble);
      else show(route, { title: "No answer", body: undefined }, trouble);
    }
    document.body.ariaBusy = "false";
    const pause = Math.max(REFRESH_MS, IDLE_SHARE * (performance.now() - started));
    if (live) timer = window.setTimeout(() => document.hidden || draw(true), pause);
  }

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
