import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { draftOf, drafts } from '../actions/draft';
import { getQueue, type AnyMessage, type Queue } from '../api/calls';
import { deployedUrl } from '../api/request';
import { exactDuration, formatCount, plural } from '../parts/format';
import { measure } from '../state/depths';
import { useProblem } from '../state/notices';
import { goTo, linkTo, type Place } from '../state/place';
import { BACKGROUND_MS, LIVE_MS, usePoll } from '../state/poll';
import { Attention } from './attention';
import { Counts } from './counts';
import { DeadLetters } from './dead-letters';
import { PauseButton } from './pause';
import { ScheduledMessages } from './scheduled';
import { SendForm } from './send-form';
import { Values } from './values';

const TABS = {
  values: 'Values',
  scheduled: 'Scheduled',
  'dead-letters': 'Dead letters',
  send: 'Send',
};

export function QueuePage({ name, place }: { name: string; place: Place }): VNode {
  const { data, error } = usePoll(name, (signal) => measure(name, signal));
  useProblem(error);
  // Counting reads the queue's keys, which AWS bills, so it is done less often there.
  const counted = usePoll(
    name,
    (signal) => getQueue({ name, query: { countKeys: 'true' }, signal }),
    deployedUrl() ? BACKGROUND_MS : LIVE_MS,
  );
  const queue = data && { ...data, keys: counted.error ? undefined : counted.data?.keys };
  return (
    <>
      <header>
        <div>
          <h1>{name}</h1>
          <p class="muted">{queue && traitsOf(queue).join(' · ')}</p>
        </div>
        {queue && <Attention queue={queue} tab={tabOf(queue, place)} />}
        {queue && <PauseButton queue={queue} />}
      </header>
      {queue && <Counts queue={queue} isStale={Boolean(error)} />}
      {queue && <Tabs queue={queue} place={place} />}
    </>
  );
}

function Tabs({ queue, place }: { queue: Queue; place: Place }): VNode {
  const tab = tabOf(queue, place);

  const isEditing = useRef(false);
  const edit = (message: AnyMessage): void => {
    isEditing.current = true;
    drafts.set(queue.name, draftOf(message));
    goTo({ queue: queue.name, tab: 'send' });
  };
  useLayoutEffect(() => {
    if (isEditing.current) document.getElementById('body')?.focus();
    isEditing.current = false;
  }, [tab]);

  return (
    <div class="card">
      <nav class="tabs" aria-label="Views">
        {tabsOf(queue).map(([name, label]) => (
          <a href={linkTo({ queue: queue.name, tab: name })} aria-current={name === tab}>
            {label}
          </a>
        ))}
      </nav>
      {tab === 'values' && <Values queue={queue} place={place} onEdit={edit} />}
      {tab === 'scheduled' && <ScheduledMessages queue={queue.name} place={place} />}
      {tab === 'dead-letters' && <DeadLetters queue={queue.name} place={place} onEdit={edit} />}
      {tab === 'send' && <SendForm queue={queue} />}
    </div>
  );
}

function tabsOf({ lastValue }: Queue): [name: string, label: string][] {
  return Object.entries(TABS).filter(([name]) => name !== 'values' || lastValue);
}

function tabOf(queue: Queue, { tab }: Place): string {
  const [name] = tabsOf(queue).find(([each]) => each === tab) ?? [];
  return name ?? (queue.lastValue ? 'values' : 'dead-letters');
}

function traitsOf(queue: Queue): string[] {
  const traits = [
    queue.lastValue ? 'Last-value queue' : 'Plain queue',
    queue.lastValueKey && `keyed by ${queue.lastValueKey}`,
    queue.strictOrder && 'strict order',
    queue.prioritized && 'prioritized',
    queue.connection && 'temporary',
    queue.retain && 'retains values',
    queue.watch && 'can be watched',
    queue.debounceMs && `${exactDuration(queue.debounceMs)} debounce`,
    queue.maxDepth && `holds ${formatCount(queue.maxDepth)}`,
    `${exactDuration(queue.leaseMs)} lease`,
    plural(queue.maxAttempts, 'attempt'),
  ];
  return traits.filter((trait) => typeof trait === 'string');
}
