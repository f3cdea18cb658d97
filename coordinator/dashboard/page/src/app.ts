// Draws the page that the address names, and keeps it up to date.
import { type Child, h, morph } from "./dom.ts";
import { Route } from "./route.ts";

export interface Page {
  title: string;
  body: Child;
  /** Whether it may change by itself. */
  live?: boolean;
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

function frame(site: Site, route: Route, body: Child, trouble = ""): HTMLElement {
  const section = site.sectionOf(route);
  return h(
    "div",
    { id: "app" },
    h("button.skip", { type: "button", id: "skip" }, "Skip to content"),
    h(
      "header",
      h("span.brand", "Paddock"),
      h(
        "nav",
        { "aria-label": "Site" },
        site.links.map(([label, href]) =>
          h("a", { href, "aria-current": label === section && "page" }, label),
        ),
      ),
    ),
    h("p.trouble", { role: "status", id: "trouble" }, trouble),
    h("main", { tabindex: "-1" }, body),
  );
}

export function start(site: Site): void {
  let turn = 0;
  let timer = 0;
  let shownPath: string | undefined;
  const main = (): HTMLElement | null => document.querySelector("main");

  function show(route: Route, page: Page, trouble = ""): void {
    const app = document.getElementById("app") as HTMLElement;
    const fresh = frame(site, route, page.body, trouble);
    const path = route.path.join("/");
    // From one tab to the next, focus stays on the tabs.
    const staysOnTabs =
      document.activeElement?.closest(".tabs") && fresh.querySelector(".tabs [aria-current]");
    if (path === shownPath || staysOnTabs) {
      morph(app, fresh);
    } else {
      app.replaceWith(fresh);
      if (shownPath !== undefined) main()?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    shownPath = path;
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
      else if (refreshing) document.getElementById("trouble")?.replaceChildren(trouble);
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
  document.addEventListener("change", ({ target }) => {
    const { name, value, dataset } = target as HTMLInputElement;
    const cleared = (dataset.clears?.split(" ") ?? []).map((key) => [key, ""]);
    location.hash = new Route(location.hash).with({
      ...Object.fromEntries(cleared),
      [name]: value,
    });
  });
  document.addEventListener("click", ({ target }) => {
    if (target === document.getElementById("skip")) main()?.focus();
  });
  draw();
}
