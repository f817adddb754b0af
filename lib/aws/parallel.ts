import { times } from '../collections';

export const MAX_PARALLEL_CALLS = 100;

/**
 * Maps with bounded concurrency. After a failure it starts nothing new, and rejects only once
 * all that it started has settled: a function must leave no call running when it returns.
 */
export async function mapParallel<Input, Output>(
  inputs: readonly Input[],
  work: (input: Input, index: number) => Promise<Output>,
  concurrency = MAX_PARALLEL_CALLS,
): Promise<Output[]> {
  // Most requests have one input or none, and need no workers.
  if (inputs.length === 0) return [];
  if (inputs.length === 1) return [await work(inputs[0] as Input, 0)];

  const outputs = new Array<Output>(inputs.length);
  const failures: unknown[] = [];
  const remaining = inputs.entries();
  const worker = async (): Promise<void> => {
    for (const [index, input] of remaining) {
      if (failures.length > 0) return;
      try {
        outputs[index] = await work(input, index);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(times(Math.min(concurrency, inputs.length), worker));
  if (failures.length > 0) throw failures[0];
  return outputs;
}

/** Like `Promise.all`, but a failure is reported only when the rest have settled too. */
export async function together<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Index in keyof Work]: Awaited<Work[Index]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
