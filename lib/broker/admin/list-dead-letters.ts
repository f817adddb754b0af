import type { DeadLetterAnswer } from '../../api/answers';
import { expr } from '../../aws/expression';
import type { Page } from '../../aws/table';
import { toInstant, toSeconds } from '../../time';
import type { DeliveryContext } from '../context';
import { PIECE_BYTES, deadLetterKey, readMessage, type DeadLetter } from '../delivery/dead-letter';
import type { Exact } from '../exact';
import { decodeMessage, messageFields } from '../message';
import { partitionOf } from '../partitions';
import type { Queue } from '../queue';
import { findSuperseded, type DecodedLetter } from './superseded';

export interface LetterQuery {
  /** Asks for this letter alone. */
  readonly id?: string;
  readonly after?: string;
  readonly limit: number;
}

/** A page must fit Lambda's 6 MB, with JSON's escapes. DynamoDB's pages are no larger. */
const PAGE_BYTES = 1024 * 1024;

const DEFAULT_REASONS = {
  rejected: 'A consumer rejected it.',
  max_attempts: 'It used up its attempts.',
  expired: 'It expired.',
  body_lost: 'Its large body is missing or damaged.',
  foreign: 'It was sent straight to the SQS queue, and not through lastq.',
  invalid_event: 'A source could not make a message of this event.',
} as const;

export async function listDeadLetters(
  context: DeliveryContext,
  queue: Queue,
  query: LetterQuery,
): Promise<Page<Exact<DeadLetterAnswer>>> {
  const stored = await readLetters(context, queue, query);
  const { items, next } = await decodeWhatFits(context, queue, stored);
  const superseded = await findSuperseded(context, queue, items);
  return { items: items.map((item) => describe(item, superseded.has(item.letter.sk))), next };
}

/** DynamoDB may keep an item for days after its TTL, so those are left out here. */
async function readLetters(
  { runtime, values }: DeliveryContext,
  queue: Queue,
  { id, after, limit }: LetterQuery,
): Promise<Page<DeadLetter>> {
  const now = toSeconds(runtime.now());
  if (id !== undefined) {
    const letter = await values.get<DeadLetter>(deadLetterKey(queue, id));
    return { items: letter && letter.ttl > now ? [letter] : [] };
  }
  const partition = partitionOf(queue, 'dead');
  return values.page<DeadLetter>({ partition, after, limit, filter: expr`#ttl > ${now}` });
}

async function decodeWhatFits(
  context: DeliveryContext,
  queue: Queue,
  { items, next }: Page<DeadLetter>,
): Promise<Page<DecodedLetter>> {
  const decoded: DecodedLetter[] = [];
  let bytes = 0;
  for (const [index, letter] of items.entries()) {
    bytes += (letter.pieceCount ?? 0) * PIECE_BYTES + letter.message.length;
    if (index > 0 && bytes > PAGE_BYTES) return { items: decoded, next: items[index - 1]?.sk };
    const json = await readMessage(context, queue, letter);
    if (json !== undefined) decoded.push({ letter, message: decodeMessage(json) });
  }
  return { items: decoded, next };
}

function describe(
  { letter, message }: DecodedLetter,
  isSuperseded: boolean,
): Exact<DeadLetterAnswer> {
  return {
    deadLetterId: letter.sk,
    ...messageFields(message),
    cause: letter.cause,
    reason: letter.reason || DEFAULT_REASONS[letter.cause],
    attempts: letter.attempts,
    deadAt: toInstant(letter.deadAt),
    superseded: isSuperseded || undefined,
  };
}
