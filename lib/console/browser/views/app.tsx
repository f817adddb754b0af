import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { listNames } from '../api/calls';
import { deployedUrl } from '../api/request';
import { NoticeBar } from '../parts/notice-bar';
import { Text } from '../parts/text';
import { useProblem } from '../state/notices';
import { linkTo, usePlace } from '../state/place';
import { BACKGROUND_MS, LIVE_MS, usePoll } from '../state/poll';
import { QueuePage } from './queue-page';
import { Sidebar } from './sidebar';
import { TopicPage } from './topic-page';
import { Welcome } from './welcome';

export function App(): VNode {
  const place = usePlace();
  const { queue, topic } = place;
  const shown = queue || topic;
  const main = useRef<HTMLElement>(null);
  const broker = deployedUrl();
  const intervalMs = broker ? BACKGROUND_MS : LIVE_MS;
  const queues = usePoll('', (signal) => listNames('queues', signal), intervalMs);
  const topics = usePoll('', (signal) => listNames('topics', signal), BACKGROUND_MS);
  // Someone who may read only one queue should not have a lasting alert about the list.
  useProblem(shown ? undefined : queues.error);

  // The first queue goes into the address, so that a reload opens the same one.
  const firstQueue = queues.data?.[0];
  useEffect(() => {
    if (!shown && firstQueue) location.replace(linkTo({ queue: firstQueue }));
  }, [shown, firstQueue]);
  useEffect(() => {
    document.title = shown ? `${shown} · lastq` : 'lastq';
  }, [shown]);

  // On a phone, the list is folded away so that the chosen queue comes first.
  const [isListOpen, setListOpen] = useState(false);
  const showChosen = (): void => {
    if (isListOpen) main.current?.focus({ preventScroll: true });
    setListOpen(false);
    scrollTo(0, 0);
  };

  return (
    <>
      <aside data-open={isListOpen}>
        <button class="skip primary" onClick={() => main.current?.focus()}>
          Skip to the queue
        </button>
        <div class="brand">
          <img src="/icon.svg" alt="" width={26} height={26} /> lastq
          <button aria-expanded={isListOpen} onClick={() => setListOpen(!isListOpen)}>
            Queues and topics
          </button>
        </div>
        <Sidebar
          queues={queues.data ?? []}
          topics={topics.data ?? []}
          place={place}
          onChoose={showChosen}
        />
        <footer>
          {shown && queues.error && (
            <p class="reason">
              <Text>{queues.error.message}</Text>
            </p>
          )}
          {(queues.data ?? broker) && (
            <>
              <strong>{broker ? 'Deployed broker' : 'Local broker'}</strong>
              <p class="aside">{broker ?? location.origin}</p>
            </>
          )}
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        {queue && <QueuePage key={queue} name={queue} place={place} />}
        {!queue && topic && <TopicPage key={topic} name={topic} />}
        {!shown && queues.data?.length === 0 && <Welcome />}
        <NoticeBar />
      </main>
    </>
  );
}
