import type { VNode } from 'preact';
import { EMPTY_DRAFT, type Draft } from '../actions/draft';
import { deployedUrl } from '../api/request';
import { SendForm } from './send-form';

/** The queue does not exist yet, so it has no value that a send must check for. */
const FIRST_QUEUE = { name: 'prices', lastValue: false };
const FIRST_DRAFT: Draft = { ...EMPTY_DRAFT, key: 'ACME', body: '{"price": 101}' };
const FIRST_MESSAGE = '{"key":"ACME","body":{"price":101}}';

/** For a broker that has no queue. */
export function Welcome(): VNode {
  return (
    <div class="welcome">
      <h1>No queues yet</h1>
      {deployedUrl() ? (
        <>
          <p>Add one to the broker in your CDK stack, and deploy. It will show up here.</p>
          <pre>broker.addQueue('prices');</pre>
        </>
      ) : (
        <>
          <p>
            The first send makes the queue. Send the same key twice, and the second value replaces
            the first while it waits. Try it from a terminal, or with the form below.
          </p>
          <pre>
            curl {location.origin}/v1/queues/prices/messages -d '{FIRST_MESSAGE}'
          </pre>
          <div class="card">
            <SendForm queue={FIRST_QUEUE} initial={FIRST_DRAFT} />
          </div>
        </>
      )}
    </div>
  );
}
