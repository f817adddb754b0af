import { getQueue, type Queue } from '../api/calls';
import { Store } from './store';

export interface Sample {
  readonly at: number;
  readonly waiting: number;
  readonly inFlight: number;
}

const LONGEST_SPAN_MS = 600_000;

/** By queue. The broker keeps no history, so the charts show what this page has seen. */
export const depths = new Store<readonly Sample[]>();

export async function measure(name: string, signal: AbortSignal): Promise<Queue> {
  const queue = await getQueue({ name, signal });
  const at = Date.now();
  const recent = (depths.get(name) ?? []).filter((sample) => at - sample.at <= LONGEST_SPAN_MS);
  depths.set(name, [...recent, { at, waiting: queue.waiting, inFlight: queue.inFlight }]);
  return queue;
}
