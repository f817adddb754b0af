import type { VNode } from 'preact';
import { BANDS } from '../../../api/bands';
import type { Queue } from '../api/calls';
import { DepthChart } from '../parts/chart';
import { formatCount } from '../parts/format';
import { depths } from '../state/depths';

const BAND_NAMES = { high: 'Priority 5–9', normal: 'Priority 4', low: 'Priority 0–3' };

const OF_LAST_VALUES =
  'SQS holds each message with no key, and a pointer for each key. The pointer of a value that ' +
  'was withdrawn, expired or replaced can stay until a consumer meets it.';
const OF_WHOLE_MESSAGES = 'An expired or purged message counts until a consumer meets it.';

export function Counts({ queue, isStale }: { queue: Queue; isStale: boolean }): VNode {
  const { name, lastValue, retain, keys, waitingByBand } = queue;
  const ofKeys = (count?: number): string =>
    count === undefined ? '–' : formatCount(count, !keys?.complete);
  return (
    <div class="card counts" data-stale={isStale}>
      {lastValue && (
        <section class="keys" aria-label="Keys">
          <h2>Keys</h2>
          <dl>
            {term('Waiting', ofKeys(keys?.waiting))}
            {term('In flight', ofKeys(keys?.inFlight))}
            {term('Retrying', ofKeys(keys?.retrying))}
            {retain && term('Retained', ofKeys(keys?.retained))}
          </dl>
        </section>
      )}
      <section class="sqs" aria-label="In SQS">
        <h2>In SQS, roughly</h2>
        <dl>
          {term('Visible', formatCount(queue.waiting), 'waiting')}
          {waitingByBand &&
            BANDS.map((band) => term(BAND_NAMES[band], formatCount(waitingByBand[band]), 'band'))}
          {term('In flight or held back', formatCount(queue.inFlight), 'inFlight')}
        </dl>
        <DepthChart samples={depths.use().get(name) ?? []} />
        <p class="aside">{lastValue ? OF_LAST_VALUES : OF_WHOLE_MESSAGES}</p>
      </section>
    </div>
  );
}

function term(name: string, count: string, kind?: string): VNode {
  return (
    <div class={kind}>
      <dt>{name}</dt>
      <dd>{count}</dd>
    </div>
  );
}
