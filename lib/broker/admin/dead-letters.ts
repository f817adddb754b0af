import type { DeadLetterResult } from '../../api/answers';
import { LIMITS } from '../../api/limits';
import { all, expr } from '../../aws/expression';
import { mapParallel } from '../../aws/parallel';
import { inChunks } from '../../collections';
import { digest } from '../../text';
import { toSeconds } from '../../time';
import type { QueueRecord } from '../banded-queue';
import { noteStayBegins, reviveBody } from '../bodies/copy-record';
import { logChanges } from '../change-log';
import type { DeliveryContext } from '../context';
import { deadLetterKey, pieceKeys, type DeadLetter } from '../delivery/dead-letter';
import { assertKnownFormat, hasKnownFormat } from '../format';
import { decodeMessage, type Message } from '../message';
import { partitionOf, slotKey } from '../partitions';
import type { Queue } from '../queue';
import { announce, announcementFor, type Announcement } from '../slot/announce';
import { beginWait } from '../slot/changes';
import { isNotWaiting, readSlot, type Slot } from '../slot/slot';
import { messageRecord } from '../wire';
import { isSuperseded, keyOf } from './superseded';

export interface LetterRequest {
  readonly action: 'redrive' | 'discard';
  /** All of them, if absent. */
  readonly ids?: readonly string[];
  /** When the first request of the job began. Without `ids`, newer letters are left alone. */
  readonly startedAt: number;
  /** Without `ids`, the last letter that an earlier request of the job dealt with. */
  readonly after?: string;
  readonly deadline: number;
}

interface Revival {
  readonly outcome: DeadLetterResult['outcome'];
  readonly outgoing?: Announcement | QueueRecord;
  /** The key whose slot it may have changed. */
  readonly key?: string;
}

/** This many fit in memory at the largest size. */
const BATCH_LETTERS = 50;

/** With `done` false, there are letters that it did not get to, from `after` on. */
export async function resolveDeadLetters(
  context: DeliveryContext,
  queue: Queue,
  { action, ids, startedAt, after, deadline }: LetterRequest,
): Promise<{ results: DeadLetterResult[]; done: boolean; after?: string }> {
  const results: DeadLetterResult[] = [];
  const batches = ids ? inChunks(ids, BATCH_LETTERS) : allIds(context, queue, startedAt, after);
  for await (const batch of batches) {
    const isOverdue = results.length > 0 && context.runtime.now() >= deadline;
    if (isOverdue || results.length >= LIMITS.requestReceipts) {
      return { results, done: false, after: results.at(-1)?.deadLetterId };
    }
    results.push(...(await resolveBatch(context, queue, batch, action)));
  }
  return { results, done: true };
}

async function* allIds(
  context: DeliveryContext,
  queue: Queue,
  startedAt: number,
  after: string | undefined,
): AsyncGenerator<string[]> {
  const now = context.runtime.now();
  const pages = context.values.pages<DeadLetter>({
    partition: partitionOf(queue, 'dead'),
    // A message that is redriven and dies again meanwhile is left for another time.
    filter: all(expr`#deadAt <= ${startedAt}`, expr`#ttl > ${toSeconds(now)}`),
    attributes: [],
    after,
    limit: BATCH_LETTERS,
  });
  for await (const { items } of pages) yield items.map(({ sk }) => sk);
}

async function resolveBatch(
  context: DeliveryContext,
  queue: Queue,
  ids: readonly string[],
  action: LetterRequest['action'],
): Promise<DeadLetterResult[]> {
  const keys = ids.map((id) => deadLetterKey(queue, id));
  const letters = await context.values.getMany<DeadLetter>(keys);
  const revivals = await mapParallel(letters, async (letter): Promise<Revival> => {
    if (letter) assertKnownFormat('deadLetter', letter, `A dead letter of the queue ${queue.name}`);
    if (!letter || letter.ttl <= toSeconds(context.runtime.now())) return { outcome: 'not_found' };
    return action === 'discard' ? { outcome: 'discarded' } : revive(context, queue, letter);
  });
  const outgoing = revivals.map((revival) => revival.outgoing);
  await announce(context, queue, outgoing);
  await logChanges(
    context,
    queue,
    revivals.flatMap(({ key }) => key ?? []),
  );
  // The letters are deleted last, so that a redrive that is cut off can be repeated.
  await mapParallel(letters, async (letter, index) => {
    if (!letter || revivals[index]?.outcome === 'too_large') return;
    await context.values.delete(letter);
    await mapParallel(pieceKeys(queue, letter), (key) => context.values.delete(key));
  });
  return revivals.map(({ outcome }, index) => ({ deadLetterId: ids[index] as string, outcome }));
}

/** SQS and the other sources take larger messages than lastq does. */
function isTooLarge({ body = '', headers }: Message): boolean {
  return Buffer.byteLength(body) + Buffer.byteLength(headers) > LIMITS.messageBytes;
}

async function revive(
  context: DeliveryContext,
  queue: Queue,
  letter: DeadLetter,
): Promise<Revival> {
  if (letter.pieceCount !== undefined) return { outcome: 'too_large' };
  // The expiry is cleared, or an expired message would become a dead letter again.
  const dead = decodeMessage(letter.message);
  const largeBody =
    dead.largeBody && (await reviveBody(context, queue, dead.largeBody, letter.deadAt));
  const message = { ...dead, key: keyOf(letter, dead), largeBody, expiresAt: undefined };
  const wasNeverAccepted = letter.cause === 'foreign' || letter.cause === 'invalid_event';
  if (wasNeverAccepted && isTooLarge(message)) return { outcome: 'too_large' };
  const { rev } = letter;
  if (rev === undefined || message.key === undefined) {
    if (largeBody) await noteStayBegins(context, queue, largeBody);
    const outgoing = messageRecord(queue, message, `redrive-${digest(letter.sk)}`);
    return { outcome: 'redriven', outgoing };
  }

  const nothingCameSince = all(expr`#rev = ${rev}`, isNotWaiting);
  // The slot's clock is left alone: the value is as old as it ever was.
  const revived = await context.values.update<Slot>(slotKey(queue, message.key), {
    set: { ...beginWait(queue, [message], context.runtime.now()), redriven: rev },
    when: all(hasKnownFormat('slot'), nothingCameSince),
    returns: 'ALL_NEW',
  });
  const slot = revived ?? (await readSlot(context, queue, message.key));
  const outcome = isSuperseded(rev, slot) ? 'superseded' : 'redriven';
  return { outcome, outgoing: announcementFor(slot), key: message.key };
}
