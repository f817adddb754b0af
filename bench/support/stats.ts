export function percentile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((left, right) => left - right);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] as number;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/**
 * The median of each trial. They take turns, so that a slow spell of the machine hits all alike.
 * A trial that gives NaN in any round, because its result was wrong, gives NaN.
 */
export async function inRounds<Name extends string>(
  rounds: number,
  trials: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const results = Object.entries<() => Promise<number>>(trials).map(([name, trial]) => ({
    name,
    trial,
    values: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { trial, values } of results) values.push(await trial());
  }
  const medians = results.map(({ name, values }) => [
    name,
    values.some(Number.isNaN) ? NaN : median(values),
  ]);
  return Object.fromEntries(medians) as Record<Name, number>;
}
