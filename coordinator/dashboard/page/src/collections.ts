import { byName } from "./words.ts";

export type Some<T> = [T, ...T[]];

/** In the order of each group's first item. */
export function groupBy<T>(items: Iterable<T>, key: (item: T) => unknown[]): Some<T>[] {
  const groups = new Map<string, Some<T>>();
  for (const item of items) {
    const id = key(item).join("\0");
    if (!groups.get(id)?.push(item)) groups.set(id, [item]);
  }
  return [...groups.values()];
}

/** Sorted, and without the empty one. */
export function distinct(values: (string | undefined)[]): string[] {
  return [...new Set(values)].flatMap((value) => value || []).sort(byName);
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const largest = (values: (number | undefined)[]): number =>
  values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);

export function median(values: (number | undefined)[]): number | undefined {
  const sorted = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
