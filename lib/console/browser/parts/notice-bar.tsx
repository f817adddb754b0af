import type { VNode } from 'preact';
import { notices, problems, type Notice } from '../state/notices';
import { Button } from './button';
import { Text } from './text';

/** It lies over the bottom of the window, so it is always in sight and pushes nothing aside. */
export function NoticeBar(): VNode {
  const all = [...notices.use()];
  const failed = all.filter(([, { failure }]) => failure);
  const others = all.filter(([, { failure }]) => !failure);
  return (
    <div class="notices">
      <div role="alert">
        {[...new Set(problems.use().values())].map((problem) => (
          <p key={problem} class="notice">
            <Text>{problem}</Text>
          </p>
        ))}
        {failed.map(noticeOf)}
      </div>
      <div role="status">{others.map(noticeOf)}</div>
    </div>
  );
}

function noticeOf([title, notice]: [string, Notice]): VNode {
  const { at, isRunning, text, failure, exceptions = [] } = notice;
  const dismiss = (): void => {
    document.querySelector('main')?.focus({ preventScroll: true });
    notices.remove((_, name) => name === title);
  };
  return (
    <div key={title} class="notice">
      <div>
        <p class="aside">
          {at.toLocaleTimeString()} · <Text>{title}</Text>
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
      <Button onClick={!isRunning && dismiss}>Dismiss</Button>
    </div>
  );
}
