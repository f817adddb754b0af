import type { VNode } from 'preact';
import { listDeadLetters, type Queue } from '../api/calls';
import { plural } from '../parts/format';
import { PAGE_SIZE } from '../state/paging';
import { linkTo } from '../state/place';
import { BACKGROUND_MS, LIVE_MS, usePoll } from '../state/poll';

/** Leads to what has gone wrong in a queue. A failure to look is left to the lists to report. */
export function Attention({ queue, tab }: { queue: Queue; tab?: string }): VNode {
  const { name, paused, keys } = queue;
  // Above the list of dead letters, the count must keep up with that list.
  const intervalMs = tab === 'dead-letters' ? LIVE_MS : BACKGROUND_MS;
  const query = { limit: String(PAGE_SIZE) };
  const dead = usePoll(name, (signal) => listDeadLetters({ name, query, signal }), intervalMs);
  const retrying = linkTo({ queue: name, state: 'retrying' });
  return (
    <div class="attention">
      {paused && (
        <span class="badge" data-state="retrying">
          Paused
        </span>
      )}
      {keys && keys.retrying > 0 && (
        <a class="badge" data-state="retrying" href={retrying}>
          {plural(keys.retrying, 'key', !keys.complete)} retrying
        </a>
      )}
      {keys?.retrying === 0 && !keys.complete && (
        <a class="badge" href={retrying}>
          Find retrying keys
        </a>
      )}
      {dead.data?.items[0] && (
        <a class="badge" data-state="dead" href={linkTo({ queue: name, tab: 'dead-letters' })}>
          {plural(dead.data.items.length, 'dead letter', Boolean(dead.data.cursor))}
        </a>
      )}
    </div>
  );
}
