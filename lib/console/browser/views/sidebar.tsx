import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Plot } from '../parts/chart';
import { formatCount } from '../parts/format';
import { depths, measure } from '../state/depths';
import { goTo, linkTo, type Place } from '../state/place';
import { BACKGROUND_MS, usePoll } from '../state/poll';
import { useSteadyRows, type Row } from '../state/steady-rows';

interface SidebarProps {
  readonly queues: readonly string[];
  readonly topics: readonly string[];
  readonly place: Place;
  readonly onChoose: () => void;
}

export function Sidebar({ queues, topics, place, onChoose }: SidebarProps): VNode {
  const [typed, setTyped] = useState('');
  const nav = useRef<HTMLElement>(null);
  const wanted = typed.trim();
  const isWanted = (name: string): boolean => name.toLowerCase().includes(wanted.toLowerCase());
  const queueRows = useSteadyRows(nav, wanted, queues.filter(isWanted), String);
  const topicRows = useSteadyRows(nav, wanted, topics.filter(isWanted), String);

  // A name that is not listed is opened too: reading a queue takes a smaller grant than listing.
  const open = (event: Event): void => {
    event.preventDefault();
    const queue = queues.includes(wanted) ? wanted : queues.find(isWanted);
    const topic = queue ? undefined : topics.find(isWanted);
    goTo(topic ? { topic } : { queue: queue ?? wanted });
    onChoose();
  };
  return (
    <nav ref={nav} aria-label="Queues and topics">
      <form onSubmit={open}>
        <input
          type="search"
          aria-label="Find a queue"
          placeholder="Find a queue"
          spellcheck={false}
          autocapitalize="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </form>
      <p class="aside heading">
        Queues <span>visible in SQS</span>
      </p>
      <ul aria-label="Queues" onClick={onChoose}>
        {queueRows.map((row) => (
          <QueueLink key={row.id} row={row} isCurrent={row.id === place.queue} />
        ))}
      </ul>
      {topicRows.length > 0 && <p class="aside heading">Topics</p>}
      <ul aria-label="Topics" onClick={onChoose}>
        {topicRows.map(({ item: topic, isGone }) => (
          <li key={topic} data-gone={isGone}>
            <a href={linkTo({ topic })} aria-current={topic === place.topic}>
              {topic}
            </a>
          </li>
        ))}
      </ul>
    </nav>
  );
}

function QueueLink({ row, isCurrent }: { row: Row<string>; isCurrent: boolean }): VNode {
  const { item: name, isGone } = row;
  const item = useRef<HTMLLIElement>(null);
  const [isInSight, setInSight] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      setInSight(entries.at(-1)?.isIntersecting ?? false);
    });
    if (item.current) observer.observe(item.current);
    return () => observer.disconnect();
  }, []);

  // Each queue that is measured costs a call. The current one's own page measures it more often.
  const isMeasured = isInSight && !isCurrent && !isGone;
  const { error } = usePoll(
    `${name} ${isMeasured}`,
    async (signal) => isMeasured && measure(name, signal),
    BACKGROUND_MS,
  );
  const samples = depths.use().get(name) ?? [];
  const waiting = error ? undefined : samples.at(-1)?.waiting;
  return (
    <li ref={item} data-gone={isGone}>
      <a class="queue" href={linkTo({ queue: name })} aria-current={isCurrent}>
        <span>{name}</span>
        <Plot samples={samples} series={['waiting']} />
        <span class="count" title={error?.message}>
          {waiting === undefined ? '–' : formatCount(waiting)}
        </span>
      </a>
    </li>
  );
}
