import type { KeyCounts } from '../../api/answers';
import { mapParallel } from '../../aws/parallel';
import { SECOND_MS } from '../../time';
import type { DeliveryContext } from '../context';
import { slotPartitions } from '../partitions';
import type { Queue } from '../queue';
import { hasValue } from '../slot/slot';
import { STATE_ATTRIBUTES, visibleStateOf, type KnownState, type SlotState } from './values';

/**
 * DynamoDB ends a page at 1 MB. So a count reads at most 21,760 slots and 64 MB from the 16 shards,
 * which is also the most that one request for a page of values reads.
 */
const PAGES_PER_SHARD = 4;
const PAGE_SLOTS = 340;
/** A count starts no further page after this long, since someone is waiting to see it. */
const LONGEST_COUNT_MS = 5 * SECOND_MS;

/** Counts the values that a list of them would show. It reads no separate or large body. */
export async function countKeys(
  context: DeliveryContext,
  queue: Queue,
  deadline: number,
): Promise<KeyCounts> {
  const { runtime, values } = context;
  const stopAt = Math.min(deadline, runtime.now() + LONGEST_COUNT_MS);
  const counts: Record<KnownState, number> = {
    waiting: 0,
    'in-flight': 0,
    retrying: 0,
    retained: 0,
  };

  /** Returns whether it got to the end of the shard. */
  const countShard = async (partition: string): Promise<boolean> => {
    const query = { partition, limit: PAGE_SLOTS, filter: hasValue, attributes: STATE_ATTRIBUTES };
    let pagesLeft = PAGES_PER_SHARD;
    for await (const { items, next } of values.pages<SlotState>(query)) {
      const now = runtime.now();
      for (const slot of items) {
        const state = visibleStateOf(queue, slot, now);
        if (state) counts[state]++;
      }
      pagesLeft--;
      if (next !== undefined && (pagesLeft === 0 || now >= stopAt)) return false;
    }
    return true;
  };

  const finished = await mapParallel(slotPartitions(queue), countShard);
  const { waiting, 'in-flight': inFlight, retrying, retained } = counts;
  return { waiting, inFlight, retrying, retained, complete: finished.every(Boolean) };
}
