import { HOUR_MS } from '../../lib/time';
import { useBroker, withBroker } from '../support/broker';
import { freshName, named, outcomesOf, times } from '../support/data';
import { bodyOf, expectError } from '../support/http';
import { TestQueue } from '../support/queue';

const broker = useBroker();
const once = { idempotencyKey: 'order-1' };

test.concurrent('a repeated send answers the first ids, and undoes nothing', async () => {
  const queue = await broker.queue();
  const first = await queue.sendBatch(['A1', 'n1'], once);
  await queue.send('A2');

  const repeat = await queue.sendBatch(['A1', 'n1'], once);

  expect(outcomesOf(first)).toEqual(['queued', 'queued']);
  expect(repeat).toEqual(first.map(({ id }) => ({ id, outcome: 'duplicate' })));
  await queue.expectBodies('A2', 'n1');
});

test.concurrent('the same key with other messages is refused', async () => {
  const queue = await broker.queue();
  await queue.send('n1', once);

  expectError(await queue.post('messages', named('n2', once)), 409, 'idempotency_mismatch');
  await queue.expectBodies('n1');
});

test.concurrent('a key is scoped to its destination and its principal', async () => {
  const [queue, other] = [await broker.queue(), await broker.queue()];
  const stranger = new TestQueue(broker.as('arn:aws:iam::000000000000:user/other'), queue.name);

  for (const destination of [queue, other, stranger, await broker.topic(queue)]) {
    expect(await destination.send('n1', once)).toMatchObject({ outcome: 'queued' });
  }
  await queue.expectBodies('n1', 'n1', 'n1');
});

test.concurrent('copies that race are delivered once', async () => {
  const queue = await broker.queue();

  const answers = await Promise.all(times(4, () => queue.post('messages', named('n1', once))));

  // A copy that keeps losing to slower ones is told to try again.
  const results = answers.filter(({ status }) => status !== 503).map((answer) => bodyOf(answer));
  const { id } = await queue.send('n1', once);
  expect(results).toMatchObject(results.map(() => ({ id })));
  expect(await queue.drain(1)).toMatchObject([{ id }]);
});

test.concurrent('a repeat needs no room, and a refused send does not use up its key', async () => {
  const queue = await broker.queue({ maxDepth: 1 });
  const second = named('n2', { idempotencyKey: 'order-2' });
  await queue.send('n1', once);

  expect(await queue.send('n1', once)).toMatchObject({ outcome: 'duplicate' });
  expectError(await queue.post('messages', second), 429, 'queue_full');
  await queue.expectBodies('n1');
  expect(await queue.send(second)).toMatchObject({ outcome: 'queued' });
});

test.concurrent('a key lasts 24 hours', () =>
  withBroker(async (own) => {
    const queue = await own.queue();
    await queue.send('n1', once);
    own.clock.advance(23 * HOUR_MS);
    expect(await queue.send('n1', once)).toMatchObject({ outcome: 'duplicate' });

    own.clock.advance(HOUR_MS);

    expect(await queue.send('n2', once)).toMatchObject({ outcome: 'queued' });
  }),
);

test.concurrent('of transactions with one key, the first to commit publishes', async () => {
  const [queue, idempotencyKey] = [await broker.queue(), freshName()];
  const staged = async (name: string) => {
    const transaction = await broker.begin({ idempotencyKey });
    await transaction.stage(queue, [name]);
    return transaction;
  };
  const [dropped, slow, fast] = [await staged('n1'), await staged('n2'), await staged('n3')];

  await dropped.rollback();
  const [first, second] = [await fast.commit(), await slow.commit()];

  expect(first.duplicate).toBe(false);
  const results = [{ id: first.results[0].id, outcome: 'duplicate' }];
  expect(second).toEqual({ id: slow.id, state: 'committed', duplicate: true, results });
  expect(await slow.commit()).toEqual(second);
  await queue.expectBodies('n3');
});

describe('POST /v1/messages', () => {
  test.concurrent('commits to queues and topics together, once', async () => {
    const [prices, audit] = [await broker.queue(), await broker.queue()];
    const messages = [
      named('A1', { queue: prices.name }),
      named('n1', { topic: (await broker.topic(prices, audit)).name }),
      named('A2', { queue: prices.name }),
    ];
    const request = { messages, idempotencyKey: freshName() };

    const first = bodyOf(await broker.api.post('/messages', request));
    const repeat = bodyOf(await broker.api.post('/messages', request));

    expect(first).toMatchObject({ state: 'committed', duplicate: false });
    expect(outcomesOf(first.results)).toEqual(['queued', 'queued', 'replaced']);
    expect(repeat).toMatchObject({ id: first.id, state: 'committed', duplicate: true });
    expect(bodyOf(await broker.api.post(`/transactions/${first.id}/commit`))).toEqual(first);
    await prices.expectBodies('A2', 'n1');
    await audit.expectBodies('n1');
  });

  test.concurrent('stores nothing if one destination refuses', async () => {
    const [open, strict] = [await broker.queue(), await broker.queue({ requireKey: true })];
    const sendWith = (last: object) =>
      broker.api.post('/messages', { messages: [named('A1', { queue: open.name }), last] });

    expectError(
      await sendWith({ queue: strict.name, body: 1 }),
      400,
      'key_required',
      'messages[1]',
    );
    expectError(await sendWith({ topic: freshName(), body: 1 }), 404, 'topic_not_found');
    await open.expectNothing();
  });
});
