// What the charts share.

import { type PlotOptions, plot } from "@observablehq/plot";
import { type Child, Embedded } from "./widgets.tsx";

/** As many as can be told apart. style.css has them, for light and for dark. */
export const COLOURS = 8;

export const FAILURE_COLOUR = "var(--bad)";

export function colourScale(names: string[]): (name: string) => string {
  const places = new Map(names.map((name, at) => [name, at]));
  return (name) => `var(--series-${names.length > COLOURS ? 0 : (places.get(name) ?? 0)})`;
}

export function colourLegend(names: string[], ...others: Child[]): Child {
  const colour = colourScale(names);
  return (
    <ul class="swatches">
      {names.length <= COLOURS &&
        names.map((name) => (
          <li>
            <span style={`color:${colour(name)}`} aria-hidden="true">
              ●{" "}
            </span>
            {name}
          </li>
        ))}
      {others.map((other) => other && <li>{other}</li>)}
    </ul>
  );
}

export const failedSwatch = (): Child => [
  <span class="bad" aria-hidden="true">
    ✕{" "}
  </span>,
  "failed",
];

/** Its marks link to their figures for a pointer. A table has the same links for a keyboard. */
export function chart(description: string, options: PlotOptions): Child {
  const width = Math.min(document.documentElement.clientWidth, 1240) - (innerWidth < 720 ? 42 : 74);
  const drawn = plot({
    width,
    height: 260,
    marginLeft: 52,
    marginTop: 28,
    marginBottom: 38,
    style: { fontSize: "12px", fontFamily: "inherit" },
    ...options,
  });
  drawn.setAttribute("role", "img");
  drawn.setAttribute("aria-label", description);
  for (const mark of drawn.querySelectorAll("a")) mark.setAttribute("tabindex", "-1");
  return <Embedded node={drawn} />;
}
