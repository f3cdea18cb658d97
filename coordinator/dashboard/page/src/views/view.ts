import type { Figures } from "../figures.tsx";
import type { Child } from "../widgets.tsx";

export interface Drawn {
  /** They go after the filters that all views have. */
  controls?: Child;
  body: Child;
}

/** One tab of a campaign. It is given at least one row. */
export type View = (figures: Figures) => Drawn | Promise<Drawn>;
