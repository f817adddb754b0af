import { useEffect, useId } from 'preact/hooks';
import { ApiError } from '../api/request';
import { refreshAll } from './poll';
import { Store } from './store';

/** What an action has done so far. It is a record with a time, so it never stops being true. */
export interface Notice {
  readonly at: Date;
  readonly isRunning: boolean;
  readonly text?: string;
  /** The messages that the action did not treat as asked. */
  readonly exceptions?: readonly string[];
  readonly failure?: string;
}

export type Report = (text: string, exceptions?: readonly string[]) => void;

/** By the action's title. */
export const notices = new Store<Notice>();
/** Why parts of the page cannot be read now. */
export const problems = new Store<string>();

/** Runs an action and shows its outcome. While it runs, an action of the same title does nothing. */
export function act(title: string, work: (report: Report) => Promise<void>): void {
  if (notices.get(title)?.isRunning) return;
  // A failure or a list of exceptions may not have been read yet, so only plain successes go.
  notices.remove(({ isRunning, failure, exceptions }) => {
    return !isRunning && !failure && !exceptions?.length;
  });
  let notice: Notice = { at: new Date(), isRunning: true };
  const update = (change: Partial<Notice>): void => {
    notice = { ...notice, ...change };
    notices.set(title, notice);
  };
  update({});
  work((text, exceptions) => update({ text, exceptions }))
    .catch((error: Error) => update({ failure: explain(error) }))
    .finally(() => {
      update({ isRunning: false });
      refreshAll();
    });
}

export function useIsRunning(title: string): boolean {
  return notices.use().get(title)?.isRunning ?? false;
}

/** Shows the error for as long as the component has it. */
export function useProblem(error: Error | undefined): void {
  const id = useId();
  useEffect(() => {
    if (!error) return undefined;
    problems.set(id, error.message);
    return () => problems.remove((_, name) => name === id);
  }, [error?.message]);
}

function explain(error: Error): string {
  if (!(error instanceof ApiError && error.mayHaveApplied)) return error.message;
  const cause = error.code === 'unreachable' ? 'No answer came.' : error.message;
  return `${cause} It may have taken effect all the same, and it is safe to try again.`;
}
