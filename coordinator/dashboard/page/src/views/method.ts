import type { Page } from "../app.ts";
import { h, template } from "../dom.ts";

/** The build puts the manual's own text into the page. */
export const methodPage = (): Page => ({
  title: "Methodology",
  body: h("article.prose", ["method", "flags", "causes"].map(template)),
});
