/** Redrives and discards dead letters, and cancels scheduled messages, with a running count. */
import { cancelScheduled, resolveDeadLetters } from '../api/calls';
import type { DeadLetter, Message, Scheduled } from '../api/calls';
import { formatCount, plural } from '../parts/format';
import { nameOf } from '../parts/text';
import { act } from '../state/notices';

export type Verb = 'redrive' | 'discard';

export const LABELS = { redrive: 'Redrive', discard: 'Discard' };

const IDS_PER_CALL = 50;

const EXCEPTIONS: Record<string, string> = {
  superseded: 'dropped, because the key has changed since',
  not_found: 'already gone',
  too_large: 'kept, because the body is too large to send',
};

export function resolve(verb: Verb, queue: string, letters: readonly DeadLetter[]): void {
  act(`${LABELS[verb]} ${subjectOf(letters, 'dead letter')} in ${queue}`, async (report) => {
    const left = new Map(letters.map((letter) => [letter.deadLetterId, nameOf(letter)]));
    const counts = new Map<string, number>();
    const exceptions: string[] = [];
    while (left.size > 0) {
      const ids = [...left.keys()].slice(0, IDS_PER_CALL);
      const { results } = await resolveDeadLetters(verb, queue, ids);
      for (const { deadLetterId, outcome } of results) {
        const exception = EXCEPTIONS[outcome];
        if (exception) exceptions.push(`${left.get(deadLetterId)}: ${exception}`);
        counts.set(exception ?? outcome, (counts.get(exception ?? outcome) ?? 0) + 1);
        left.delete(deadLetterId);
      }
      const parts = [...counts].map(([outcome, count]) => `${formatCount(count)} ${outcome}`);
      report(progressOf(parts, left.size), exceptions);
    }
  });
}

export function cancel(queue: string, messages: readonly Scheduled[]): void {
  act(`Cancel ${subjectOf(messages, 'scheduled message')} in ${queue}`, async (report) => {
    const left = [...new Set(messages.map(({ id }) => id))];
    let cancelled = 0;
    while (left.length > 0) {
      cancelled += (await cancelScheduled(queue, left.splice(0, IDS_PER_CALL))).count;
      report(progressOf([`${formatCount(cancelled)} cancelled`], left.length));
    }
    const missed = messages.length - cancelled;
    if (missed > 0) throw new Error(`${formatCount(missed)} had fallen due, or been cancelled.`);
  });
}

function subjectOf(messages: readonly Message[], noun: string): string {
  const [first, second] = messages;
  return first && !second ? nameOf(first) : plural(messages.length, noun);
}

function progressOf(parts: readonly string[], left: number): string {
  const all = left > 0 ? [...parts, `${formatCount(left)} to go`] : parts;
  return `${all.join('; ')}.`;
}
