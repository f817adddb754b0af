import type { VALUE_STATES, ValueAnswer, ValueState } from '../../api/answers';
import { mapParallel } from '../../aws/parallel';
import type { Page } from '../../aws/table';
import { toInstant } from '../../time';
import type { DeliveryContext } from '../context';
import type { Exact } from '../exact';
import { decodeExpiry, decodeMessage, hasExpired, messageFields } from '../message';
import type { Queue } from '../queue';
import { readWholeValue, valueBytes } from '../slot/separate-body';
import { hasValue, readSlot, type Slot } from '../slot/slot';
import { readInKeyOrder } from './slots';

type Value = Exact<ValueAnswer>;

export type KnownState = (typeof VALUE_STATES)[number];

/** The attributes of a slot that decide the state of its value. */
export const STATE_ATTRIBUTES = ['waiting', 'taken', 'holder', 'leaseUntil'] as const;

export type SlotState = Pick<Slot, (typeof STATE_ATTRIBUTES)[number]>;

export interface ValuesQuery {
  readonly state?: ValueState;
  readonly prefix?: string;
  /** The key to go on after. */
  readonly after?: string;
  readonly limit: number;
}

/** With JSON's escapes, a page must still fit Lambda's 6 MB. */
export const PAGE_BYTES = 2 * 1024 * 1024;
/** Idle slots are read and skipped, so a page may end early, or empty, with a cursor. */
const SLOTS_PER_SHARD = [16, 64, 256, 1024];

export async function readValue(
  context: DeliveryContext,
  queue: Queue,
  key: string,
): Promise<Value | undefined> {
  const slot = await readSlot(context, queue, key);
  return slot && wholeValueOf(context, queue, slot, context.runtime.now());
}

/** In the order of the keys' bytes. */
export async function listValues(
  context: DeliveryContext,
  queue: Queue,
  query: ValuesQuery,
): Promise<Page<Value>> {
  const now = context.runtime.now();
  const { items, next } = await chooseSlots(context, queue, query, now);
  const values = await mapParallel(items, (slot) => wholeValueOf(context, queue, slot, now));
  return { items: values.filter((value) => value !== undefined), next };
}

async function chooseSlots(
  context: DeliveryContext,
  queue: Queue,
  query: ValuesQuery,
  now: number,
): Promise<Page<Slot>> {
  const items: Slot[] = [];
  let bytes = 0;
  let { after } = query;
  for (const slotsPerShard of SLOTS_PER_SHARD) {
    const { items: slots, next } = await readInKeyOrder(context, queue, {
      prefix: query.prefix,
      after,
      limit: slotsPerShard,
      filter: hasValue,
    });
    for (const slot of slots) {
      const state = visibleStateOf(queue, slot, now);
      if (!state || (query.state && state !== query.state)) continue;
      bytes += valueBytes(slot);
      if (items.length === query.limit || bytes > PAGE_BYTES) return { items, next: after };
      items.push(slot);
      after = slot.sk;
    }
    if (next === undefined) return { items };
    after = next;
  }
  return { items, next: after };
}

export async function wholeValueOf(
  context: DeliveryContext,
  queue: Queue,
  slot: Slot,
  now: number,
): Promise<Value | undefined> {
  const state = visibleStateOf(queue, slot, now);
  const json = state && (await readWholeValue(context, queue, slot));
  if (!json) return undefined;
  return {
    ...messageFields(decodeMessage(json)),
    key: slot.sk,
    state,
    sequence: slot.rev,
    attempt: slot.attempts ?? 0,
    replacedCount: (slot.waitingSends ?? slot.takenSends ?? 1) - 1,
    lastError: slot.lastError,
    retryAt: slot.retryAt === undefined ? undefined : toInstant(slot.retryAt),
  };
}

/** The state in which a reader sees the slot's value. Undefined if there is no value to see. */
export function visibleStateOf(queue: Queue, slot: SlotState, now: number): KnownState | undefined {
  const json = slot.waiting ?? slot.taken;
  if (!json) return undefined;
  const state = stateOf(slot, now);
  if (state === 'retained' && !queue.options.retain) return undefined;
  if (state !== 'in-flight' && hasExpired(decodeExpiry(json), now)) return undefined;
  return state;
}

function stateOf({ waiting, holder, leaseUntil = 0 }: SlotState, now: number): KnownState {
  if (waiting !== undefined) return 'waiting';
  if (holder === undefined) return 'retained';
  return leaseUntil > now ? 'in-flight' : 'retrying';
}
