import type { Child } from "../dom.ts";
import type { Figures } from "../figures.ts";

export interface Drawn {
  /** They go after the filters that all views have. */
  controls?: Child;
  body: Child;
}

/** One tab of a campaign. It is given at least one row. */
export type View = (figures: Figures) => Drawn | Promise<Drawn>;
