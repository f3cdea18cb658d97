export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** A browser's first run is cold. */
export const meanOfWarm = (runs) => mean(runs.slice(1));

export function median(values) {
  const sorted = values.toSorted((one, other) => one - other);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Student's t at 97.5%, by degrees of freedom. Past the table, the formula is right to 0.01.
const T = [Number.NaN, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365];
const criticalT = (freedom) => T[freedom] ?? 1.96 + 2.37 / freedom + 3.2 / freedom ** 2;

/** The mean, and the ends of its 95% interval. */
function estimate(values) {
  const centre = mean(values);
  const freedom = values.length - 1;
  const margin =
    criticalT(freedom) * Math.sqrt(mean(values.map((v) => (v - centre) ** 2)) / freedom);
  return [centre, centre - margin, centre + margin];
}

export const formatInterval = ([centre, low, high], digits = 3) =>
  `${centre.toFixed(digits)} (${low.toFixed(digits)} to ${high.toFixed(digits)})`;

export const formatMean = (values, digits) => formatInterval(estimate(values), digits);

/** The geometric mean of the rounds' ratios, and its 95% interval. */
export function formatRatio(values, baselines) {
  const logs = values.map((value, round) => Math.log(value / baselines[round]));
  return formatInterval(estimate(logs).map(Math.exp));
}

/** Each arm's result in each round. Every other round goes backwards, which cancels a drift. */
export async function interleave(rounds, arms) {
  const names = Object.keys(arms);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    console.error(`round ${round} of ${rounds}`);
    for (const name of round % 2 ? names : names.toReversed()) {
      results[name].push(await arms[name]());
    }
  }
  return results;
}

/** Each side has, for each round, the milliseconds of each part. */
export function printCost(harness, plain) {
  for (const part of Object.keys(harness[0])) {
    const [one, other] = [harness, plain].map((rounds) => rounds.map((round) => round[part]));
    console.log(`${part}, ms: ${formatMean(one, 0)} in a job, ${formatMean(other, 0)} in a plain page
  A job over a plain page: ${formatRatio(one, other)}
  The rounds' ratios: ${one.map((ms, round) => (ms / other[round]).toFixed(3)).join(" ")}`);
  }
}
