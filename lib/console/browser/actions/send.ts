/** Sends a draft once, and replaces no value that the operator has not seen. */
import { ARTEMIS_KEY_HEADER } from '../../../api/key-header';
import { memberOf, scalarText, stringifyJson } from '../../../json';
import { findDeadLetter, findValue, resolveDeadLetters, send } from '../api/calls';
import type { Queue, Value } from '../api/calls';
import { hasCode } from '../api/request';
import type { Report } from '../state/notices';
import { Store } from '../state/store';
import { drafts, fieldsOf, type Draft } from './draft';

export type Destination = Pick<Queue, 'name' | 'lastValue' | 'lastValueKey'>;

/** What a send would meet. With a warning, the operator must agree first. */
export interface Situation {
  readonly warning?: string;
  readonly value?: Value;
  /** Absent if the send replaces nothing, or is to replace any value. */
  readonly ifSequence?: number;
}

interface Attempt {
  readonly content: string;
  readonly id: string;
  readonly request: string;
  readonly isDone?: boolean;
}

/** The last attempt for each queue. The broker recognises its request if it comes again. */
export const attempts = new Store<Attempt>();

const OUTCOMES: Record<string, string> = {
  queued: 'Queued.',
  replaced: 'Replaced the value that was waiting.',
  superseded: 'Superseded: another send to this key came at the same time, and won.',
  duplicate: 'The earlier try had arrived, so no copy was made.',
};

/** The last attempt, if the form has not changed since. */
export function attemptAt(queue: string, draft: Draft): Attempt | undefined {
  const attempt = attempts.get(queue);
  return attempt?.content === contentOf(draft) ? attempt : undefined;
}

function contentOf({ original, keepsLetter: _, ...fields }: Draft): string {
  return JSON.stringify([fields, original?.deadLetterId, original?.sequence]);
}

/** Gives the situation back if it needs the operator's agreement, and then sends nothing. */
export async function sendDraft(
  queue: Destination,
  draft: Draft,
  report: Report,
  agreed?: Situation,
): Promise<Situation | undefined> {
  let attempt = attemptAt(queue.name, draft);
  if (!attempt) {
    const situation = agreed ?? (await inspect(queue, draft));
    if (situation.warning && !agreed) {
      report(`Not sent. ${situation.warning}`);
      return situation;
    }
    attempt = newAttempt(draft, situation);
    attempts.set(queue.name, attempt);
  }

  const { outcome } = await send(queue.name, attempt.request).catch((error: unknown) => {
    if (!hasCode(error, 'sequence_mismatch')) throw error;
    attempts.remove((_, name) => name === queue.name);
    throw new Error("Not sent: the key's value has changed. Send again to see the new one.");
  });
  const sent = OUTCOMES[outcome] ?? `The outcome is ${outcome}.`;
  report(sent);

  // A letter that stayed would be delivered, unmended, by the next redrive.
  const letterId = draft.keepsLetter ? undefined : draft.original?.deadLetterId;
  if (letterId !== undefined) {
    report(`${sent} The dead letter is not discarded yet.`);
    const { results } = await resolveDeadLetters('discard', queue.name, [letterId]);
    const fate = results[0]?.outcome === 'discarded' ? 'is discarded' : 'was gone already';
    report(`${sent} The dead letter ${fate}.`);
  }
  finish(queue.name, draft, attempt);
  return undefined;
}

/** The original is dealt with, so what is sent from this form next has nothing to do with it. */
function finish(queue: string, draft: Draft, attempt: Attempt): void {
  const content = contentOf({ ...draft, original: undefined });
  attempts.set(queue, { ...attempt, content, isDone: true });
  const current = drafts.get(queue) ?? draft;
  if (current.original === draft.original) drafts.set(queue, { ...current, original: undefined });
}

function newAttempt(draft: Draft, { ifSequence }: Situation): Attempt {
  const id = crypto.randomUUID();
  // A send cannot have both. With `ifSequence`, the broker knows a repeat by its id.
  const guard = ifSequence === undefined ? { idempotencyKey: id } : { ifSequence };
  const request = stringifyJson({ id, ...fieldsOf(draft), ...guard });
  return { content: contentOf(draft), id, request };
}

async function inspect(queue: Destination, draft: Draft): Promise<Situation> {
  const key = queue.lastValue ? keyOf(queue, draft) : undefined;
  const letterId = draft.original?.deadLetterId;
  const letter = letterId === undefined ? undefined : await findDeadLetter(queue.name, letterId);
  const value = key ? await findValue(queue.name, key) : undefined;
  const found = { value, ifSequence: key ? (value?.sequence ?? 0) : undefined };
  const warn = (warning: string): Situation => ({ ...found, warning });

  if (letterId !== undefined && !letter) {
    return warn('The dead letter was redriven or discarded after you opened it.');
  }
  if (key && key === draft.original?.key) {
    const isUnchanged = letter
      ? !letter.superseded && (!value || value.id === letter.id)
      : value?.sequence === draft.original.sequence && !hasBeenAcked(draft.original, value);
    if (isUnchanged) return found;
    if (value && value.sequence !== draft.original.sequence) {
      return warn('The key has a newer value than the one that you edited.');
    }
    return letter
      ? warn('The key had a newer value, or was withdrawn, after this dead letter.')
      : warn('The value that you edited has been acked, withdrawn or dead-lettered since.');
  }
  const isOwn = value?.id === attempts.get(queue.name)?.id;
  return value && !isOwn ? warn('The key has a value, which this would replace.') : found;
}

/** A queue that retains values keeps one under the same sequence after a consumer is done with it. */
export function hasBeenAcked(shown: Partial<Value>, current: Value | undefined): boolean {
  return current?.state === 'retained' && shown.state !== 'retained';
}

function keyOf({ lastValueKey }: Destination, { key, headers }: Draft): string | undefined {
  const json =
    memberOf(headers, lastValueKey ?? ARTEMIS_KEY_HEADER) ?? memberOf(headers, ARTEMIS_KEY_HEADER);
  return key || (json && scalarText(json));
}
