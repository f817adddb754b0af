import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { isRunning, notices, problems, type Notice } from '../state/notices';
import { Button } from './button';
import { Text } from './text';

/** It lies over the bottom of the window, so it is always in sight and pushes nothing aside. */
export function NoticeBar(): VNode {
  const all = [...notices.use()];
  const newest = all.at(-1)?.[0];
  const failed = all.filter(([, { failure }]) => failure);
  const others = all.filter(([, { failure }]) => !failure);
  const draw = ([id, notice]: [string, Notice]): VNode => (
    <NoticeBox key={id} id={id} notice={notice} isNewest={id === newest} />
  );
  return (
    <div class="notices">
      <div role="status">{others.map(draw)}</div>
      <div role="alert">
        {failed.map(draw)}
        {[...new Set(problems.use().values())].map((problem) => (
          <p key={problem} class="notice">
            <Text>{problem}</Text>
          </p>
        ))}
      </div>
    </div>
  );
}

function NoticeBox(props: { id: string; notice: Notice; isNewest: boolean }): VNode {
  const { id, notice, isNewest } = props;
  const { title, startedAt, text, failure, exceptions = [], stop } = notice;
  const dismiss = (): void => {
    document.querySelector('main')?.focus({ preventScroll: true });
    notices.delete(id);
  };
  // If the notices are too many to fit, their box scrolls to the newest.
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (isNewest) element.current?.closest('.notices')?.scrollTo(0, element.current.offsetTop);
  }, [isNewest, text, failure]);
  return (
    <div class="notice" ref={element}>
      <div>
        <p class="aside">
          {new Date(startedAt).toLocaleTimeString()} · <Text>{title}</Text>
        </p>
        <Text>{[text, failure].filter(Boolean).join(' ') || 'Working…'}</Text>
        {exceptions.length > 0 && (
          <ul tabIndex={0}>
            {exceptions.map((exception) => (
              <li>
                <Text>{exception}</Text>
              </li>
            ))}
          </ul>
        )}
      </div>
      {isRunning(notice) ? (
        <Button onClick={stop}>Stop</Button>
      ) : (
        <Button onClick={dismiss}>Dismiss</Button>
      )}
    </div>
  );
}
