import { useEffect, useRef, useState } from 'preact/hooks';

export interface Polled<Data> {
  /** The last answer. It stays when a later call fails. */
  readonly data?: Data;
  readonly error?: Error;
  /** Ends the wait for the next call. */
  readonly hurry: () => void;
}

export const LIVE_MS = 2000;
export const BACKGROUND_MS = 10_000;

/** A slow call, such as a search of a large queue, is followed by a rest this many times as long. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 10_000;

const LATE_MS = 5000;
const LATE = new Error(
  `The broker has not answered for over ${LATE_MS / 1000} seconds, so this page may be out of date.`,
);

const pollers = new Set<() => void>();

/** For after a change, so that its effect shows at once. */
export function refreshAll(): void {
  for (const restart of pollers) restart();
}

/** Calls `load` again and again while the tab is visible, and afresh when `subject` changes. */
export function usePoll<Data>(
  subject: string,
  load: (signal: AbortSignal) => Promise<Data>,
  intervalMs = LIVE_MS,
): Polled<Data> {
  const [result, setResult] = useState<{ subject?: string; data?: Data; error?: Error }>({});
  const latestLoad = useRef(load);
  latestLoad.current = load;
  const endRest = useRef<(() => void) | undefined>(undefined);

  useEffect(() => {
    let data: Data | undefined;
    let round = new AbortController();
    let timer: number | undefined;
    let previousMs = 0;

    function stop(): void {
      round.abort();
      clearTimeout(timer);
      endRest.current = undefined;
    }

    function restart(): void {
      stop();
      round = new AbortController();
      if (!document.hidden) void poll(round.signal);
    }

    async function poll(signal: AbortSignal): Promise<void> {
      const startedAt = performance.now();
      timer = setTimeout(() => setResult({ subject, data, error: LATE }), LATE_MS);
      let error: Error | undefined;
      try {
        data = await latestLoad.current(signal);
      } catch (failure) {
        error = failure as Error;
      }
      if (signal.aborted) return;
      clearTimeout(timer);
      setResult({ subject, data, error });

      // One slow call is most likely an outage that has just ended, so it takes two to earn a rest.
      const tookMs = error ? 0 : performance.now() - startedAt;
      const restMs = Math.min(REST_FACTOR * Math.min(tookMs, previousMs), LONGEST_REST_MS);
      previousMs = tookMs;
      timer = setTimeout(restart, Math.max(intervalMs, restMs));
      if (restMs <= intervalMs) endRest.current = restart;
    }

    restart();
    pollers.add(restart);
    document.addEventListener('visibilitychange', restart);
    return () => {
      stop();
      pollers.delete(restart);
      document.removeEventListener('visibilitychange', restart);
    };
  }, [subject, intervalMs]);

  return { ...(result.subject === subject && result), hurry: () => endRest.current?.() };
}
