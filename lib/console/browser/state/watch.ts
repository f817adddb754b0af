import { useMemo } from 'preact/hooks';
import { LIMITS } from '../../../api/limits';
import { watchValues } from '../api/calls';
import { hasCode } from '../api/request';
import { BACKGROUND_MS, usePoll } from './poll';

/** A watch begins by reading every value, so that of a large queue is given up. */
const MOST_FIRST_PAGES = 5;
/** Each change makes the page read its list again, which this keeps affordable. */
const GAP_MS = 400;

/** Calls `onChange` when a value of the queue changes. If that fails, the list's polling goes on. */
export function useWatch(queue: string | undefined, prefix = '', onChange: () => void): void {
  const subject = JSON.stringify([queue, prefix]);
  const position = useMemo(
    () => ({ cursor: undefined as string | undefined, waitMs: 0, firstPages: 0 }),
    [subject],
  );

  async function follow(signal: AbortSignal): Promise<void> {
    while (queue && position.firstPages < MOST_FIRST_PAGES) {
      const { cursor, waitMs } = position;
      const body = JSON.stringify({ cursor, waitMs, prefix: prefix || undefined });
      const answer = await watchValues({ name: queue, body, signal }).catch((error: unknown) => {
        if (hasCode(error, 'cursor_expired')) position.cursor = undefined;
        throw error;
      });
      position.cursor = answer.cursor;
      position.waitMs = answer.current ? LIMITS.waitMs : 0;
      position.firstPages = answer.current ? 0 : position.firstPages + 1;
      if (answer.changes.length > 0) onChange();
      await new Promise((resolve) => setTimeout(resolve, GAP_MS));
    }
  }

  // The poll only starts the loop again, after a failure or when the tab is shown.
  usePoll(subject, follow, BACKGROUND_MS);
}
