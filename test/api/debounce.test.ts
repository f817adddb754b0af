import { HOUR_MS, MINUTE_MS } from '../../lib/time';
import { withBroker, type TestBroker } from '../support/broker';
import { named } from '../support/data';
import type { TestQueue } from '../support/queue';
import { shortening } from '../support/timers';

type Work = (
  queue: TestQueue,
  skip: (minutes: number) => void,
  broker: TestBroker,
) => Promise<void>;

/** A queue whose quiet period is ten minutes. */
function withDebounce(work: Work, options: object = {}) {
  return withBroker(async (broker) => {
    const queue = await broker.queue({ debounceMs: 10 * MINUTE_MS, ...options });
    await work(queue, (minutes) => broker.clock.advance(minutes * MINUTE_MS), broker);
  }, shortening('VisibilityTimeout'));
}

test.concurrent("a burst is delivered once, after a quiet period by SQS's own timer", () =>
  withBroker(async (broker) => {
    const queue = await broker.queue({ debounceMs: 1500 });
    await queue.sendEach(['A1', 'A2']);
    const lastSendAt = Date.now();
    await queue.send('A3');

    expect(await queue.drain(1)).toMatchObject([{ body: 'A3', replacedCount: 2, attempt: 1 }]);
    expect(Date.now() - lastSendAt).toBeGreaterThanOrEqual(1500);
  }),
);

test.concurrent('each value restarts the quiet period of its own key alone', () =>
  withDebounce(async (queue, skip) => {
    await queue.sendBatch(['A1', 'B1', 'n1']);
    await queue.expectBodies('n1');
    skip(6);
    await queue.send('A2');

    skip(6);
    await queue.expectBodies('B1');
    expect(await queue.receive({ waitMs: 2000 })).toEqual([]);

    skip(4);
    await queue.expectBodies('A2');
  }),
);

test.concurrent('a key that never goes quiet is delivered after the longest wait', () =>
  withDebounce(
    async (queue, skip) => {
      for (const name of ['A1', 'A2', 'A3']) {
        await queue.send(name);
        await queue.expectNothing();
        skip(7);
      }
      expect(await queue.drain(1)).toMatchObject([{ body: 'A3', attempt: 1 }]);

      await queue.send('A4');
      await queue.expectNothing();
    },
    { maxDebounceMs: 20 * MINUTE_MS, maxAttempts: 1 },
  ),
);

test.concurrent("a staged value's quiet period starts at the commit", () =>
  withDebounce(async (queue, skip, broker) => {
    const transaction = await broker.begin({ timeoutMs: HOUR_MS });
    await transaction.stage(queue, ['A1']);
    skip(30);
    await transaction.commit();
    await queue.expectNothing();

    skip(10);
    await queue.expectBodies('A1');
  }),
);

test.concurrent('a value that comes back is not debounced again', () =>
  withDebounce(async (queue, skip) => {
    await queue.send('A1');
    skip(10);
    await queue.nack(await queue.take(), { delayMs: 0 });

    expect(await queue.take()).toMatchObject({ body: 'A1', attempt: 2 });
  }),
);

test.concurrent('a value that expires or is withdrawn while it waits never arrives', () =>
  withDebounce(async (queue, skip) => {
    await queue.sendBatch([named('A1', { ttlMs: 5 * MINUTE_MS }), 'B1', 'C1']);
    await queue.withdraw('B');
    skip(10);

    await queue.expectBodies('C1');
  }),
);

test.concurrent('a value that has waited for days is not debounced anew by its successor', () =>
  withBroker(async (own) => {
    const queue = await own.queue({ debounceMs: HOUR_MS });
    await queue.send('A1');
    own.clock.advance(48 * HOUR_MS);

    expect(await queue.send('A2')).toMatchObject({ outcome: 'replaced' });

    await queue.expectBodies('A2');
  }),
);
