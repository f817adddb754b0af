import type { Key } from '../../aws/table';
import { groupBy, type NonEmpty } from '../../collections';
import { BrokerError, quote } from '../../errors';
import { hasExpired, type Message } from '../message';
import { slotKey } from '../partitions';
import type { QueueRef } from '../queues';
import type { Entry } from './address';

/** A message as one queue gets it. */
export interface Parcel {
  /** Its entry's place in the request or transaction. */
  readonly position: number;
  readonly message: Message;
}

/** One whole message, or all the values for one slot. */
export interface Write {
  readonly queue: QueueRef;
  readonly slot?: string;
  readonly parcels: NonEmpty<Parcel>;
}

export function isScheduled(entry: Entry, now: number): entry is Entry & { dueAt: number } {
  return entry.dueAt !== undefined && entry.dueAt > now;
}

/**
 * Folds the entries that are due and unexpired, each slot at the place of its first value. The
 * result depends on nothing but the arguments, so that a fan-out can go on where another stopped.
 */
export function planWrites(entries: readonly Entry[], now: number): Write[] {
  const writes: Write[] = [];
  const slotWrites = new Map<string, Write>();
  entries.forEach((entry, position) => {
    if (isScheduled(entry, now)) return;
    for (const { queue, key, expiresAt, inSlot } of entry.targets) {
      if (hasExpired({ expiresAt }, now)) continue;
      const parcel = { position, message: { ...entry.message, key, expiresAt } };
      const slotName = `${queue.id}#${key}`;
      const earlier = inSlot ? slotWrites.get(slotName) : undefined;
      if (earlier) {
        earlier.parcels.push(parcel);
        continue;
      }
      const write: Write = { queue, slot: inSlot ? key : undefined, parcels: [parcel] };
      writes.push(write);
      if (inSlot) slotWrites.set(slotName, write);
    }
  });
  return writes;
}

export function slotKeysOf(writes: readonly Write[]): Key[] {
  return writes.flatMap(({ queue, slot }) => (slot === undefined ? [] : slotKey(queue, slot)));
}

export function byQueue<Item extends { readonly queue: QueueRef }>(
  items: Iterable<Item>,
): NonEmpty<Item>[] {
  return groupBy(items, ({ queue }) => queue.id);
}

/** A slot's values become one write, which is ordered either by version or by time. */
export function findMixedVersions(entries: readonly Entry[]): BrokerError | undefined {
  if (entries.every(({ message }) => message.version === undefined)) return undefined;
  const isVersioned = new Map<string, boolean>();
  for (const { message, targets } of entries) {
    for (const { queue, key } of targets.filter(({ inSlot }) => inSlot)) {
      const slotName = `${queue.id}#${key}`;
      const hasVersion = message.version !== undefined;
      if (isVersioned.get(slotName) === !hasVersion) {
        const problem = `Some values of the key ${quote(key)} have a version and some have none`;
        return new BrokerError('mixed_versions', `${problem}. Give all of them one, or none.`);
      }
      isVersioned.set(slotName, hasVersion);
    }
  }
  return undefined;
}
