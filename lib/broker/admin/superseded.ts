/** Whether a redrive drops a dead letter. The list of dead letters and the redrive both ask here. */
import type { Key } from '../../aws/table';
import type { DeliveryContext } from '../context';
import type { DeadLetter } from '../delivery/dead-letter';
import type { Message } from '../message';
import { slotKey } from '../partitions';
import type { Queue } from '../queue';
import type { Slot } from '../slot/slot';

export interface DecodedLetter {
  readonly letter: DeadLetter;
  readonly message: Message;
}

type SlotRevisions = Key & Pick<Slot, 'rev' | 'redriven'>;

/** An invalid event has no rank among its key's values, so it is redriven without the key. */
export function keyOf(letter: DeadLetter, message: Message): string | undefined {
  return letter.cause === 'invalid_event' ? undefined : message.key;
}

/**
 * `rev` is the slot's when the letter died, and every later write of the key raises it. The letter's
 * own redrive does not count as such a write, so that a redrive that was cut off can be repeated.
 */
export function isSuperseded(rev: number, slot: SlotRevisions | undefined): boolean {
  return slot?.rev !== rev && slot?.redriven !== rev;
}

/** Gives the ids of the superseded letters, from one batched read of their slots. */
export async function findSuperseded(
  context: DeliveryContext,
  queue: Queue,
  letters: readonly DecodedLetter[],
): Promise<Set<string>> {
  const keyed = letters.flatMap(({ letter, message }) => {
    const key = keyOf(letter, message);
    const { sk: id, rev } = letter;
    return rev === undefined || key === undefined ? [] : [{ id, rev, key }];
  });
  const slots = await context.values.getMany<SlotRevisions>(
    keyed.map(({ key }) => slotKey(queue, key)),
    ['rev', 'redriven'],
  );
  const superseded = keyed.filter(({ rev }, index) => isSuperseded(rev, slots[index]));
  return new Set(superseded.map(({ id }) => id));
}
