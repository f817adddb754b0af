import { useEffect, useId } from 'preact/hooks';
import { ApiError } from '../api/request';
import { refreshAll } from './poll';
import { Store } from './store';

export interface Action {
  readonly title: string;
  /** Tells actions of the same title apart. */
  readonly id?: string;
  readonly canStop?: boolean;
}

/** What an action has done so far. It is a record with a time, so it never stops being true. */
export interface Notice {
  readonly title: string;
  readonly startedAt: number;
  readonly endedAt?: number;
  readonly text?: string;
  /** The messages that the action did not treat as asked. */
  readonly exceptions?: readonly string[];
  readonly failure?: string;
  readonly stop?: () => void;
}

export type Report = (text: string, exceptions?: readonly string[]) => void;

type Work = (report: Report, stop: AbortSignal) => Promise<void>;

/** By the action's id. */
export const notices = new Store<Notice>();
/** Why parts of the page cannot be read now. */
export const problems = new Store<string>();

const TIME_TO_NOTICE_MS = 1000;

/** Runs an action and shows its outcome. While it runs, the same action cannot start again. */
export function act({ title, id = title, canStop }: Action, work: Work): void {
  if (isRunning(notices.get(id))) return;
  for (const [other, notice] of notices.all()) {
    if (other === id || mayGo(notice)) notices.delete(other);
  }

  const stopping = new AbortController();
  const stop = canStop ? () => stopping.abort(new Error('Stopped.')) : undefined;
  let notice: Notice = { title, startedAt: Date.now(), stop };
  const update = (change: Partial<Notice>): void => {
    notice = { ...notice, ...change };
    notices.set(id, notice);
  };
  update({});
  work((text, exceptions) => update({ text, exceptions }), stopping.signal)
    .catch((error: Error) => update({ failure: explain(error) }))
    .finally(() => {
      update({ endedAt: Date.now() });
      refreshAll();
    });
}

export function isRunning(notice: Notice | undefined): boolean {
  return notice !== undefined && notice.endedAt === undefined;
}

/** The next action clears a notice, unless it is too new to have been seen, or is a to-do list. */
function mayGo({ endedAt, text, failure, exceptions }: Notice): boolean {
  if (endedAt === undefined || exceptions?.length) return false;
  return !failure || (!text && Date.now() - endedAt > TIME_TO_NOTICE_MS);
}

/** The page itself does the work of a long job, so leaving it would cut the job short. */
export function askBeforeLeavingWork(): void {
  addEventListener('beforeunload', (event) => {
    if ([...notices.all().values()].some(isRunning)) event.preventDefault();
  });
}

/** Shows the error for as long as the component has it. */
export function useProblem(error: Error | undefined): void {
  const id = useId();
  useEffect(() => {
    if (!error) return undefined;
    problems.set(id, error.message);
    return () => problems.delete(id);
  }, [error?.message]);
}

function explain(error: Error): string {
  if (!(error instanceof ApiError && error.mayHaveApplied)) return error.message;
  const cause = error.code === 'unreachable' ? 'No answer came.' : error.message;
  return `${cause} It may have taken effect all the same, and it is safe to try again.`;
}
