/** Redrives and discards dead letters, and cancels scheduled messages, with a running count. */
import { cancelScheduled, findDeadLetter, resolveDeadLetters } from '../api/calls';
import type { DeadLetter, Message, Scheduled } from '../api/calls';
import { formatCount, plural } from '../parts/format';
import { nameOf } from '../parts/text';
import { act, type Report } from '../state/notices';

export type Verb = 'redrive' | 'discard';

export const LABELS = { redrive: 'Redrive', discard: 'Discard' };

const IDS_PER_CALL = 50;

const EXCEPTIONS: Record<string, string> = {
  superseded: 'dropped, because the key has changed since',
  not_found: 'already gone',
  too_large: 'kept, because the body is too large to send',
};

export function resolve(verb: Verb, queue: string, letters: readonly DeadLetter[]): void {
  const [first] = letters;
  const action = {
    title: `${LABELS[verb]} ${subjectOf(letters, 'dead letter')} in ${queue}`,
    id: `${verb} ${queue} ${first?.deadLetterId} ${letters.length}`,
    canStop: letters.length > IDS_PER_CALL,
  };
  act(action, async (report, stop) => {
    // A row's Redrive asks no question, so it must not drop a letter that looked safe.
    if (verb === 'redrive' && first && letters.length === 1 && !first.superseded) {
      const current = await findDeadLetter(queue, first.deadLetterId);
      if (current?.superseded) throw new Error('Not redriven: its key has just changed.');
    }
    await resolveInBatches(verb, queue, letters, report, stop);
  });
}

async function resolveInBatches(
  verb: Verb,
  queue: string,
  letters: readonly DeadLetter[],
  report: Report,
  stop: AbortSignal,
): Promise<void> {
  const left = new Map(letters.map((letter) => [letter.deadLetterId, letter]));
  const counts = new Map<string, number>();
  const exceptions: string[] = [];
  const progress = (): string => {
    const parts = [...counts].map(([outcome, count]) => `${formatCount(count)} ${outcome}`);
    return progressOf(parts, left.size);
  };
  while (left.size > 0) {
    stop.throwIfAborted();
    const batch = [...left.values()].slice(0, IDS_PER_CALL);
    const ids = batch.map(({ deadLetterId }) => deadLetterId);
    const { results } = await resolveDeadLetters(verb, queue, ids).catch((error: unknown) => {
      // If only the answer was lost, this is the last chance to name what was dropped.
      const doomed = batch.filter(({ superseded }) => superseded && verb === 'redrive');
      const doubts = doomed.map((letter) => `${nameOf(letter)}: may have been dropped`);
      report(letters.length > 1 ? progress() : '', [...exceptions, ...doubts]);
      throw error;
    });
    for (const { deadLetterId, outcome } of results) {
      const [letter, exception] = [left.get(deadLetterId), EXCEPTIONS[outcome]];
      if (letter && exception) exceptions.push(`${nameOf(letter)}: ${exception}`);
      counts.set(exception ?? outcome, (counts.get(exception ?? outcome) ?? 0) + 1);
      left.delete(deadLetterId);
    }
    report(progress(), exceptions);
  }
}

export function cancel(queue: string, messages: readonly Scheduled[]): void {
  const left = messages.map(({ scheduleId }) => scheduleId);
  const action = {
    title: `Cancel ${subjectOf(messages, 'scheduled message')} in ${queue}`,
    id: `cancel ${queue} ${left[0]} ${left.length}`,
    canStop: left.length > IDS_PER_CALL,
  };
  act(action, async (report, stop) => {
    let cancelled = 0;
    while (left.length > 0) {
      stop.throwIfAborted();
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
