/** Lists and cancels a queue's scheduled messages. */
import type { ScheduledAnswer } from '../../api/answers';
import { mapParallel } from '../../aws/parallel';
import type { Key, Page } from '../../aws/table';
import { inChunks } from '../../collections';
import { toInstant } from '../../time';
import type { Broker } from '../context';
import type { Exact } from '../exact';
import { assertKnownFormat } from '../format';
import { decodeMessage, messageFields } from '../message';
import { partitionOf } from '../partitions';
import type { Queue } from '../queue';
import { cancelSchedules } from '../schedule/cancel';
import {
  idPrefix,
  isPending,
  listingsOf,
  scheduleKey,
  type Listing,
  type Schedule,
} from '../schedule/schedule';
import { PAGE_BYTES } from './values';

interface ListRequest {
  readonly key?: string;
  /** The listing to go on after. */
  readonly after?: string;
}

/** Few enough to fit in memory at the largest size. */
const READ_SCHEDULES = 25;
const CANCEL_SCHEDULES = 100;

export async function listScheduled(
  { values }: Broker,
  queue: Queue,
  { key, after, limit }: ListRequest & { readonly limit: number },
): Promise<Page<Exact<ScheduledAnswer>>> {
  const page = await values.page<Listing>({ ...listingsOf(queue, key), after, limit });
  const items: Exact<ScheduledAnswer>[] = [];
  let bytes = 0;
  let last = after;
  for (const listings of inChunks(page.items, READ_SCHEDULES)) {
    const schedules = await values.getMany<Schedule>(
      listings.map(({ schedule }) => scheduleKey(queue, schedule)),
    );
    for (const [index, schedule] of schedules.entries()) {
      if (schedule)
        assertKnownFormat('schedule', schedule, `A schedule of the queue ${queue.name}`);
      if (schedule?.state !== 'pending' || !schedule.message) continue;
      bytes += Buffer.byteLength(schedule.message);
      if (bytes > PAGE_BYTES) return { items, next: last };
      const { dueAt, withdraw } = schedule;
      items.push({
        scheduleId: schedule.sk,
        ...messageFields(decodeMessage(schedule.message)),
        deliverAt: toInstant(dueAt),
        withdraw,
      });
      last = listings[index]?.sk;
    }
  }
  return { items, next: page.next };
}

export async function cancelByIds(
  broker: Broker,
  queue: Queue,
  ids: readonly string[],
): Promise<number> {
  const query = { partition: partitionOf(queue, 'scheduled'), filter: isPending, attributes: [] };
  const sortKeys: string[] = [];
  await mapParallel(ids, async (id) => {
    for await (const { items } of broker.values.pages<Key>({ ...query, prefix: idPrefix(id) })) {
      sortKeys.push(...items.map(({ sk }) => sk));
    }
  });
  return cancelSchedules(broker, queue, sortKeys);
}

/** Cancels those of the key, or all. With `next`, time ran out before the rest. */
export async function cancelListed(
  broker: Broker,
  queue: Queue,
  { key, after }: ListRequest,
  deadline: number,
): Promise<{ count: number; next?: string }> {
  const query = { ...listingsOf(queue, key), after, limit: CANCEL_SCHEDULES };
  let count = 0;
  for await (const { items, next } of broker.values.pages<Listing>(query)) {
    count += await cancelSchedules(
      broker,
      queue,
      items.map(({ schedule }) => schedule),
    );
    if (broker.runtime.now() >= deadline) return { count, next };
  }
  return { count };
}
