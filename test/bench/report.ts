export const median = (values) => percentile(values, 50);

export function percentile(values, rank) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * rank) / 100))];
}

export async function timed(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** Takes turns between the contenders, so that a busy moment weighs on all of them. Gives each one's median. */
export async function alternate(rounds, ...contenders) {
  const samples = contenders.map(() => []);
  for (let round = -1; round < rounds; round++) {
    for (const [index, measure] of contenders.entries()) {
      const sample = await measure();
      // The first round only warms up.
      if (round >= 0) samples[index].push(sample);
    }
  }
  return samples.map(median);
}

export function report(name, value, unit, { atMost, atLeast }, detail = '') {
  const isMet = atMost === undefined ? value >= atLeast : value <= atMost;
  const target = atMost === undefined ? `≥ ${atLeast}${unit}` : `≤ ${atMost}${unit}`;
  console.log(
    `${isMet ? 'met   ' : 'MISSED'}  ${name.padEnd(40)}${`${value.toFixed(2)}${unit}`.padEnd(12)}${target.padEnd(11)}${detail}`,
  );
}
