// Logarithmic axes.
import type { ScaleOptions } from "@observablehq/plot";

/** In full, since "100m" reads as millions. */
export const tickText = (value: number): string =>
  value.toLocaleString("en", { maximumSignificantDigits: 3 });

const MOST_DECADES = 6;

/** Of the round numbers from `low` to `high`, the finest set that has at most `room`. */
function roundNumbers(low: number, high: number, room: number): number[] {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const powers = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  const within = (digits: number[]): number[] =>
    powers
      .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)))
      .filter((value) => value >= low && value <= high);
  const fitting = [
    [1, 1.5, 2, 3, 5, 7],
    [1, 2, 5],
    [1, 3],
  ]
    .map(within)
    .find(({ length }) => length <= room);
  const decades = within([1]);
  return fitting ?? decades.filter((_, at) => at % Math.ceil(decades.length / room) === 0);
}

/** With room around the marks. It has a place for 0, and is linear just above that. */
export function logAxis(values: number[], room: number): ScaleOptions {
  const positive = values.filter((value) => value > 0 && Number.isFinite(value));
  const high = 1.6 * (positive.length > 0 ? positive.reduce((a, b) => Math.max(a, b)) : 1);
  const least = positive.reduce((a, b) => Math.min(a, b), high / 1.6);
  const floor = high / 10 ** MOST_DECADES;
  if (least >= floor && !values.some((value) => value <= 0)) {
    const low = least / 1.6;
    const ticks = roundNumbers(low, high, room);
    return { type: "log", domain: [low, high], ticks, tickFormat: tickText };
  }
  const low = 10 ** Math.floor(Math.log10(Math.max(least, 10 * floor)));
  return {
    type: "symlog",
    // On a narrow axis, 0 needs two decades' room for its tick.
    constant: low / (room > 5 ? 10 : 100),
    domain: [0, high],
    inset: 12,
    ticks: [0, ...roundNumbers(low, high, room - 1)],
    tickFormat: tickText,
  };
}
