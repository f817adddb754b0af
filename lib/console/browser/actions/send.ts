/** Sends a draft once, however often the operator asks. */
import { stringifyJson } from '../../../json';
import { resolveDeadLetters, send, type Value } from '../api/calls';
import { ApiError, hasCode } from '../api/request';
import type { Report } from '../state/notices';
import { attempts, type Attempt } from './attempts';
import { contentOf, drafts, fieldsOf, type Draft } from './draft';

/** A send that is ready to go. If it has warnings, the operator must agree first. */
export interface Plan {
  readonly draft: Draft;
  /** The message's id. The broker recognises a repeat by it. */
  readonly id: string;
  /** Absent if the send replaces nothing, or is to replace any value. */
  readonly ifSequence?: number;
  /** The value that the send would replace. */
  readonly value?: Value;
  readonly warnings: readonly string[];
}

const OUTCOMES: Record<string, string> = {
  queued: 'Queued.',
  replaced: 'Replaced the value that was waiting.',
  superseded: 'Superseded: another send to this key came at the same time, and won.',
  duplicate: 'The earlier try had arrived, so no copy was made.',
};

const REFUSALS: Record<string, string> = {
  sequence_mismatch: "Not sent: the key's value has changed. Send again to see the new one.",
  idempotency_mismatch:
    'Not sent: an earlier mend of this dead letter arrived. Discard the letter.',
};

export async function carryOut(queue: string, plan: Plan, report: Report): Promise<void> {
  const { draft, id, ifSequence } = plan;
  const letterId = draft.original?.deadLetterId;
  const attempt: Attempt = { content: contentOf(draft), letterId, id, ifSequence, state: 'unsure' };
  const sent = await sendOnce(queue, draft, attempt);
  report(sent);

  // A letter that stayed would be delivered, unmended, by the next redrive.
  if (letterId !== undefined) {
    report(`${sent} The dead letter is not discarded yet.`);
    const { results } = await resolveDeadLetters('discard', queue, [letterId]);
    const fate = results[0]?.outcome === 'discarded' ? 'is discarded' : 'was gone already';
    report(`${sent} The dead letter ${fate}.`);
  }

  // What is sent from this form next has nothing to do with the original.
  attempts.set(queue, { ...attempt, letterId: undefined, state: 'done' });
  const current = drafts.get(queue) ?? draft;
  if (current.original === draft.original) drafts.set(queue, { ...current, original: undefined });
}

async function sendOnce(queue: string, draft: Draft, attempt: Attempt): Promise<string> {
  const { id, ifSequence, content } = attempt;
  const before = attempts.get(queue);
  if (before?.state === 'stored' && before.id === id && before.content === content) return 'Sent.';

  // A send cannot have both guards.
  const guard = ifSequence === undefined ? { idempotencyKey: id } : { ifSequence };
  attempts.set(queue, attempt);
  try {
    const { outcome } = await send(queue, stringifyJson({ id, ...fieldsOf(draft), ...guard }));
    attempts.set(queue, { ...attempt, state: 'stored' });
    return OUTCOMES[outcome] ?? `The outcome is ${outcome}.`;
  } catch (error) {
    if (!(error instanceof ApiError) || error.mayHaveApplied) throw error;
    // Most refusals say nothing about an earlier try, which then stays in doubt.
    if (before && !hasCode(error, 'sequence_mismatch')) attempts.set(queue, before);
    else attempts.delete(queue);
    throw new Error(REFUSALS[error.code] ?? error.message, { cause: error });
  }
}
