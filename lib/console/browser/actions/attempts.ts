import { Store } from '../state/store';
import { contentOf, type Draft } from './draft';

export interface Attempt {
  readonly content: string;
  /** The dead letter that it mends. */
  readonly letterId?: string;
  readonly id: string;
  readonly ifSequence?: number;
  /** `unsure` lasts until the broker answers, and `stored` until the dead letter is discarded. */
  readonly state: 'unsure' | 'stored' | 'done';
}

const STORAGE_KEY = 'lastq-attempts';

/** The last send to each queue. One that is not done outlasts a reload, so it can still be repeated. */
export const attempts = new Store<Attempt>(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]'));
addEventListener('pagehide', () => {
  const unfinished = [...attempts.all()].filter(([, { state }]) => state !== 'done');
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(unfinished));
});

/** For a draft with no mistakes. */
export function isAttemptAt(draft: Draft, attempt: Attempt | undefined): attempt is Attempt {
  return attempt?.content === contentOf(draft) && attempt.letterId === draft.original?.deadLetterId;
}
