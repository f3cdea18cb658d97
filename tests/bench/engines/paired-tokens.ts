// Compares two programs that took turns, by the tokens that each made while the other decoded too.
import { median } from "./statistics.ts";

/** When the warm runs of a `Pausable` decoded, and each token's time less pauses. */
export function warmDecoding(program, runs) {
  const moments = runs
    .slice(1)
    .map(({ startedAt, tokenTimesMs }) => tokenTimesMs.map((ms) => startedAt + ms));
  return {
    spans: moments.map((run) => [run[0], run.at(-1)]),
    tokens: moments.flatMap((run) =>
      run.slice(1).map((at, position) => ({
        at,
        position,
        ms: program.runningMs(run[position], at),
      })),
    ),
  };
}

export const tokensBeside = ({ tokens }, { spans }) =>
  tokens.filter(({ at }) => spans.some(([from, to]) => from < at && at <= to));

/**
 * Gives a function for the time that some tokens took, over what is usual at their positions. A
 * late token takes longer than an early one, and two programs are seldom at the same position.
 */
export function slownessAmong(decodings) {
  const all = decodings.flatMap(({ tokens }) => tokens);
  const byPosition = Map.groupBy(all, ({ position }) => position);
  const usual = new Map(
    [...byPosition].map(([position, tokens]) => [position, median(tokens.map(({ ms }) => ms))]),
  );
  // Sums, since a median would hide a rare stall.
  return (tokens) =>
    tokens.reduce((sum, { ms }) => sum + ms, 0) /
    tokens.reduce((sum, { position }) => sum + usual.get(position), 0);
}
