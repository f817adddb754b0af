import { once } from 'node:events';
import middy from '@middy/core';
import { Consumer } from '../../lib/consumer';
import { handleMessages } from '../../lib/lambda';
import { Client } from '../../lib';
import { Proxy } from '../client/proxy';
import { freshName, named, times } from '../support/data';
import { eventually, sleep } from '../support/wait';
import { untilEmpty, useLocalBroker } from './local';

const local = useLocalBroker();
const direct = (options = {}) => new Consumer({ ...local.broker.direct, ...options });
const onError = () => undefined;

/** Each starts handling a queue, and gives the way to stop. */
const WAYS = {
  lambda: async (queue, handle, options) => {
    const handler = handleMessages(handle, { onError, ...options });
    return (await local.broker.attach(queue, handler)).close;
  },
  direct: async (queue, handle, options) => {
    const stop = new AbortController();
    const running = direct(options).run(queue, handle, { onError, signal: stop.signal });
    return () => (stop.abort(), running);
  },
  http: async (queue, handle, options) => {
    const client = new Client({ url: local.broker.url, ...options });
    const stop = new AbortController();
    const running = (async () => {
      for await (const message of client.consume(queue, { signal: stop.signal })) {
        await handle(message).then(message.ack, (error) => message.nack({ reason: error.message }));
      }
    })();
    return () => (stop.abort(), running.then(() => client.close()));
  },
};

describe.each(Object.keys(WAYS))('the %s consumer', (way) => {
  /** Handles until the queue is empty, and gives every delivery. */
  async function handleAll(queue, handle: (message) => unknown = () => undefined, options = {}) {
    const seen = [];
    const record = async (message) => (seen.push(message), handle(message));
    const stop = await WAYS[way](queue.name, record, options);
    await eventually(() => expect(seen).not.toHaveLength(0));
    await untilEmpty(queue).finally(stop);
    return seen;
  }

  test.concurrent('takes each value only when its turn comes', async () => {
    const queue = await local.queue({ strictOrder: true });
    await queue.sendEach(['A1', 'B1']);
    const seen = await handleAll(queue, ({ key }) => key === 'A' && queue.send('B2'));
    expect(seen).toMatchObject([{ body: 'A1' }, { body: 'B2', replacedCount: 1 }]);
  });

  test.concurrent('retries a failure, then keeps it as a dead letter', async () => {
    const queue = await local.queue({ maxAttempts: 2, retryDelayMs: 0 });
    await queue.send('A1');

    const seen = await handleAll(queue, () => Promise.reject(new Error('Out of stock')));

    expect(seen).toMatchObject([{ attempt: 1 }, { attempt: 2, lastError: 'Out of stock' }]);
    const { value } = await local.client.deadLetters.list(queue.name).next();
    expect(value).toMatchObject({ body: 'A1', cause: 'max_attempts', reason: 'Out of stock' });
  });

  test.concurrent('keeps a group in order through a failure', async () => {
    const queue = await local.queue({ lastValue: false, retryDelayMs: 0 });
    await queue.sendBatch(times(3, (body) => ({ key: 'A', body })));
    const seen = await handleAll(queue, ({ body, attempt }) => {
      if (body === 1 && attempt === 1) throw new Error('Not yet');
    });
    expect(seen.map(({ body }) => body)).toEqual([0, 1, 1, 2]);
  });

  test.concurrent('waits out a debounce', async () => {
    const queue = await local.queue({ debounceMs: 1000 });
    const sentAt = Date.now();
    await queue.sendBatch(['A1', 'A2']);
    let handledAt;
    expect(await handleAll(queue, () => (handledAt = Date.now()))).toMatchObject([{ body: 'A2' }]);
    expect(handledAt - sentAt).toBeGreaterThanOrEqual(1000);
  });

  test.concurrent('gets bytes and long numbers as they were sent', async () => {
    const queue = await local.queue({ strictOrder: true });
    const bodies = [Buffer.of(0, 255), { amount: 2n ** 70n }];
    await local.client.sendBatch(queue.name, [{ body: bodies[0] }, { key: 'A', body: bodies[1] }]);
    const seen = await handleAll(queue, undefined, { exactNumbers: true });
    expect(seen.map(({ body }) => body)).toEqual(bodies);
  });

  test.concurrent('can transform its messages', async () => {
    const [input, output] = [await local.queue(), await local.queue()];
    await input.sendBatch(['A1', 'n1']);
    const seen = await handleAll(input, (message) =>
      local.client.transform(message, (tx) => tx.send(output.name, `${message.body}!`)),
    );
    expect(seen).toHaveLength(2);
    await output.expectBodies('A1!', 'n1!');
  });
});

describe.each([
  ['http', () => local.client],
  ['direct', direct],
])('the %s iterator', (_way, consumer) => {
  test.concurrent('extends the lease while the body of the loop runs', async () => {
    const queue = await local.queue({ leaseMs: 3000 });
    await queue.send('A1');
    const messages = consumer().consume(queue.name);
    const { value: message } = await messages.next();

    expect(await queue.receive({ waitMs: 4000 })).toEqual([]);

    expect(await message.ack()).toBe('ok');
    await messages.return();
  });

  test.concurrent('lets go of a message after maxHoldMs, and says so', async () => {
    const queue = await local.queue({ leaseMs: 1000 });
    await queue.send('A1');
    const messages = consumer().consume(queue.name, { maxHoldMs: 0 });
    const { value: message } = await messages.next();

    await once(message.signal, 'abort');

    expect(await queue.take()).toMatchObject({ body: 'A1', attempt: 2 });
    expect(await message.ack()).toBe('lease_lost');
    await messages.return();
  });

  test.concurrent.each(['A1', 'n1'])(
    'ends on abort, and its poll does not spoil %s',
    async (body) => {
      const queue = await local.queue({ leaseMs: 600_000, maxAttempts: 1 });
      const messages = consumer().consume(queue.name, { signal: AbortSignal.timeout(300) });
      expect(await messages.next()).toMatchObject({ done: true });
      await queue.send(body);
      expect(await queue.take()).toMatchObject({ body, attempt: 1 });
    },
  );
});

test.concurrent('the http iterator outlives an outage, but not a refusal', async () => {
  const [queue, proxy] = [await local.queue(), await new Proxy(local.broker.url).start()];
  const errors = [];
  const client = new Client({ url: proxy.url, retries: 0 });
  const messages = client.consume(queue.name, { onError: (error) => errors.push(error) });
  await queue.send('A1');

  proxy.spoil(/receive/, 'lose-request');
  expect((await messages.next()).value).toMatchObject({ body: 'A1' });
  proxy.spoil(/receive/, { status: 403, body: { message: 'Forbidden' } });
  await expect(messages.next()).rejects.toMatchObject({ code: 'forbidden' });

  expect(errors).toMatchObject([{ code: 'unreachable' }]);
  proxy.close();
});

test.concurrent('run keeps to its concurrency, and finishes its work on shutdown', async () => {
  const queue = await local.queue();
  await queue.sendBatch(['A1', 'B1', 'C1', 'D1', 'E1']);
  const stop = new AbortController();
  const started = [];
  const handle = ({ key, signal }) => (started.push(key), once(signal, 'abort'));

  const options = { concurrency: 3, graceMs: 50, signal: stop.signal };
  const running = direct().run(queue.name, handle, options);
  await eventually(() => expect(started).toHaveLength(3));
  await sleep(200);
  stop.abort();
  await running;

  expect(started).toHaveLength(3);
  expect(await queue.describe()).toMatchObject({ waiting: 2, inFlight: 0 });
});

test.concurrent('run reports a failure, and acks a message whose handler stops it', async () => {
  const queue = await local.queue({ retryDelayMs: 0 });
  await queue.send('A1');
  const [stop, sources] = [new AbortController(), []];
  const handle = ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('No')) : stop.abort());
  const record = (error, { during }) => void sources.push([error.message, during]);

  await direct().run(queue.name, handle, { signal: stop.signal, onError: record });

  expect(sources).toEqual([['No', 'handler']]);
  expect(await queue.describe()).toMatchObject({ waiting: 0, inFlight: 0 });
});

test.concurrent('a Lambda handler is told to stop before its function times out', async () => {
  const queue = await local.queue();
  await queue.send('A1');
  const reasons = [];
  const handler = handleMessages(async ({ signal }) => {
    if (!signal.aborted) await once(signal, 'abort');
    reasons.push(signal.reason.message);
  });

  await local.broker.attach(queue.name, handler, { timeoutMs: 300 });
  await untilEmpty(queue);

  expect(reasons).toEqual(['The function is about to time out.']);
});

test.concurrent('run rejects when the queue does not exist', async () => {
  const running = direct().run(freshName(), () => undefined, { concurrency: 2 });
  await expect(running).rejects.toMatchObject({ code: 'queue_not_found' });
});

test.concurrent('in a middy chain, a failure is reported for its own record alone', async () => {
  const queue = await local.queue({ retryDelayMs: 60_000 });
  await queue.sendBatch([named('A1'), named('B1')]);
  const [responses, handled] = [[], []];
  const handle = ({ key }, { tenant }: never) => {
    if (key === 'A') throw new Error('No');
    handled.push([key, tenant]);
  };
  const handler = middy(handleMessages(handle, { onError }))
    .before(({ context }) => void Object.assign(context, { tenant: 'acme' }))
    .after(({ response }) => void responses.push(response));

  const mapping = await local.broker.attach(queue.name, handler);
  await eventually(() => expect(responses).toHaveLength(1));
  await mapping.close();

  expect(responses[0].batchItemFailures).toHaveLength(1);
  expect(handled).toEqual([['B', 'acme']]);
  expect(await local.client.values.get(queue.name, 'A')).toMatchObject({ state: 'retrying' });
});

test.concurrent(
  'near its deadline a Lambda takes no more, and the rest lose no attempt',
  async () => {
    const queue = await local.queue();
    await queue.sendBatch(['A1', 'B1', 'n1']);
    const seen = [];
    const handle = ({ attempt }, { awsRequestId }: never) => seen.push({ attempt, awsRequestId });

    const handler = handleMessages(handle, { reserveMs: 20_000 });
    await local.broker.attach(queue.name, handler, { timeoutMs: 20_000 });
    await untilEmpty(queue);

    expect(seen.map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
    expect(new Set(seen.map(({ awsRequestId }) => awsRequestId)).size).toBe(3);
  },
);
