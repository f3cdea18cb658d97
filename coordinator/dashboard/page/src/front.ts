// Which of several candidates nothing beats, where each figure is known only within a range.

/** Less is better, and none is negative. */
export interface Cost {
  value: number;
  low: number;
  high: number;
}

/** Figures this near count as the same, here as in comparisons. */
export const SAME_WITHIN = 0.05;

export const exactly = (value: number): Cost => ({ value, low: value, high: value });

/** A spread is the whole range over the median, so that far either way takes in every round. */
export const costOfRate = (rate: number, spread: number): Cost => ({
  value: 1 / rate,
  low: 1 / (rate * (1 + spread)),
  high: 1 / (rate * Math.max(0, 1 - spread)),
});

const isWorse = (a: Cost, b: Cost): boolean => a.value > b.value * (1 + SAME_WITHIN);

const isClearlyBetter = (a: Cost, b: Cost): boolean => isWorse(b, a) && a.high < b.low;

/**
 * "No worse" goes by the figures and not by their ranges, or a noisy candidate would beat a steady
 * one for being noisy. So a gain always outweighs the loss, and no two beat each other in a circle.
 */
export function beats([a1, a2]: [Cost, Cost], [b1, b2]: [Cost, Cost]): boolean {
  return (
    (isClearlyBetter(a1, b1) && !isWorse(a2, b2)) || (isClearlyBetter(a2, b2) && !isWorse(a1, b1))
  );
}

/** For each candidate that is beaten, one that beats it: an unbeaten one, if any does. */
export function victors<T>(costs: Map<T, [Cost, Cost]>): Map<T, T> {
  const all = [...costs];
  const front = all.filter(([, own]) => !all.some(([, other]) => beats(other, own)));
  const frontFirst = [...front, ...all];
  return new Map(
    all.flatMap(([candidate, own]) => {
      const victor = frontFirst.find(([, other]) => beats(other, own));
      return victor ? [[candidate, victor[0]]] : [];
    }),
  );
}
