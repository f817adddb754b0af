/**
 * Leaves out a value when a later one of its key replaces it. The broker would do the same, but
 * only after it had checked and staged them all. Anything doubtful is left for it to judge.
 */
import { ARTEMIS_KEY_HEADER } from '../../api/key-header';
import { LIMITS } from '../../api/limits';
import type { QueueOptions } from '../../api/queue-options';
import type { MessageInput } from '../../api/requests/sending';
import { RawJson, nestsDeeperThan, scalarText } from '../../json';
import type { Outgoing } from './outgoing';

/** The key under which a message replaces others on a queue with these options, if it does. */
export function slotOf({ headers }: MessageInput, options?: QueueOptions): string | undefined {
  if (!options?.lastValue || !(headers instanceof Map)) return undefined;
  const key: unknown = headers.get(options.lastValueKey) ?? headers.get(ARTEMIS_KEY_HEADER);
  if (key === undefined) return undefined;
  return key instanceof RawJson ? scalarText(key.text) : String(key);
}

/** The value that is left takes the place of the first. `optionsByTarget` has the queues' options. */
export function fold(
  messages: readonly Outgoing[],
  optionsByTarget: ReadonlyMap<string, QueueOptions>,
): Outgoing[] {
  const kept: { message: Outgoing; replaces: number }[] = [];
  const lastBySlot = new Map<string, (typeof kept)[number]>();
  for (const message of messages) {
    const { target, input } = message;
    // A topic's message may reach any of the slots, and no value may move past it.
    if (target.isTopic) lastBySlot.clear();
    const key = slotOf(input, optionsByTarget.get(target.id));
    const slot = key === undefined ? undefined : `${target.id} ${key}`;
    const earlier = slot === undefined ? undefined : lastBySlot.get(slot);
    if (earlier && surelyReplaces(message, earlier.message)) {
      earlier.message = message;
      earlier.replaces++;
      continue;
    }
    const place = { message, replaces: 0 };
    kept.push(place);
    if (slot !== undefined) lastBySlot.set(slot, place);
  }
  return kept.map(({ message, replaces }) =>
    replaces === 0 ? message : { ...message, input: { ...message.input, replaces } },
  );
}

function surelyReplaces(later: Outgoing, earlier: Outgoing): boolean {
  // A higher priority moves its key up, and the key stays there when a lower one replaces it.
  const keepsBand = (later.input.priority ?? 0) >= (earlier.input.priority ?? 0);
  return keepsBand && outlasts(later.input, earlier.input) && isPlain(later) && isPlain(earlier);
}

/** An expired value replaces nothing. Times in ISO 8601 compare as text. */
function outlasts(
  { expiresAt: later }: MessageInput,
  { expiresAt: earlier }: MessageInput,
): boolean {
  return later === undefined || (earlier !== undefined && later >= earlier);
}

/** Whether it is due now, is no possible duplicate, and has a body that the broker accepts. */
function isPlain({ input, idempotencyKey, largeBody }: Outgoing): boolean {
  if ((idempotencyKey ?? largeBody ?? input.delayMs ?? input.deliverAt) !== undefined) return false;
  return !(input.body instanceof RawJson && nestsDeeperThan(input.body.text, LIMITS.jsonDepth));
}
