import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { HOUR_MS } from '../../lib/time';
import { useBroker, withBroker } from '../support/broker';
import { named, textOfBytes, times } from '../support/data';
import { bodyOf, expectError } from '../support/http';
import { shortening } from '../support/timers';

const broker = useBroker();
const keysOf = (values: { key: string }[]) => values.map(({ key }) => key);

test.concurrent('a value is read in each state, without being consumed', async () => {
  const queue = await broker.queue();
  const [, { id }] = await queue.sendEach(['A1', 'A2']);
  expect(await queue.value('A')).toMatchObject({
    id,
    body: 'A2',
    state: 'waiting',
    replacedCount: 1,
  });

  const message = await queue.take();
  const { sequence } = message;
  expect(await queue.value('A')).toMatchObject({ id, state: 'in-flight', attempt: 1, sequence });

  await queue.nack(message, { delayMs: HOUR_MS, reason: 'Database down' });
  const retrying = await queue.value('A');
  expect(retrying).toMatchObject({ id, state: 'retrying', lastError: 'Database down' });
  expect(Date.parse(retrying.retryAt)).toBeGreaterThan(Date.now() + HOUR_MS / 2);

  await queue.send('A3');
  expect(await queue.value('A')).not.toHaveProperty('lastError');
  await queue.expectBodies('A3');
  expectError(await queue.tryValue('A'), 404, 'value_not_found', '"A"');
  expect(await queue.values()).toEqual([]);
});

test.concurrent('retain keeps the latest value after its ack, until it is withdrawn', async () => {
  const queue = await broker.queue({ retain: true });
  await queue.sendEach(['A1', 'A2']);
  await queue.expectBodies('A2');
  expect(await queue.value('A')).toMatchObject({ body: 'A2', state: 'retained' });

  expect(await queue.send('A3')).toEqual({ id: expect.any(String), outcome: 'queued' });
  expect(await queue.drain(1)).toMatchObject([{ body: 'A3', replacedCount: 0 }]);
  await queue.withdraw('A');

  expectError(await queue.tryValue('A'), 404, 'value_not_found');
});

test.concurrent('the list can be narrowed to a state', async () => {
  const queue = await broker.queue({ retain: true });
  const taken = (name) => queue.send(name).then(() => queue.take({ leaseMs: HOUR_MS }));
  await queue.ack(await taken('A1'));
  await queue.nack(await taken('B1'), { delayMs: HOUR_MS });
  await taken('C1');
  await queue.sendBatch(['D1', 'n1']);

  const states = { retained: 'A', retrying: 'B', 'in-flight': 'C', waiting: 'D' };
  for (const [state, key] of Object.entries(states)) {
    expect(await queue.values(`state=${state}`)).toMatchObject([{ key, state }]);
  }
  expect(keysOf(await queue.values())).toEqual(['A', 'B', 'C', 'D']);
});

test.concurrent('pages give each key once, in the order of its bytes', async () => {
  const queue = await broker.queue();
  const plain = times(300, (index) => `k${String(index).padStart(3, '0')}`);
  const keys = [...plain, textOfBytes(512), '\uffff', '😀'];
  await queue.sendBatch(keys.toReversed().map((key) => ({ key })));

  expect(bodyOf(await broker.api.get(`${queue.path}/values`)).values).toHaveLength(100);
  expect(keysOf(await queue.values())).toEqual(keys);
  expect(keysOf(await queue.values('limit=43'))).toEqual(keys);
});

test.concurrent('a page of large values ends early, so that it fits an answer', async () => {
  const queue = await broker.queue();
  const keys = [...'ABCDEFGHIJ'];
  await queue.sendEach(keys.map((key) => ({ key, body: 'x'.repeat(250_000) })));

  const firstPage = await broker.api.get(`${queue.path}/values`);

  expect(firstPage.text.length).toBeLessThan(2.1 * 1024 * 1024);
  expect(keysOf(await queue.values())).toEqual(keys);
});

test.concurrent('after a withdrawal, only a new value is delivered', async () => {
  const queue = await broker.queue();
  await queue.sendBatch(['A1', 'B1']);
  for (const key of ['A', 'B', 'B', 'unknown']) await queue.withdraw(key);

  expect(await queue.send('A2')).toMatchObject({ outcome: 'queued' });

  expect(await queue.drain(1)).toMatchObject([{ body: 'A2', replacedCount: 0 }]);
});

test.concurrent('a value withdrawn in flight holds its key, and does not come back', async () => {
  const queue = await broker.queue();
  await queue.send('A1');
  const held = await queue.take({ leaseMs: HOUR_MS });

  await queue.withdraw('A');
  await queue.send('A2');

  await queue.expectNothing();
  await queue.nack(held, { delayMs: HOUR_MS });
  await queue.expectBodies('A2');
});

test.concurrent('a value withdrawn during its backoff does not delay the next', async () => {
  const queue = await broker.queue();
  await queue.send('A1');
  await queue.nack(await queue.take(), { delayMs: HOUR_MS });

  await queue.withdraw('A');
  await queue.send('A2');

  await queue.expectBodies('A2');
});

test.concurrent('a plain queue has no values', async () => {
  const { api, path } = await broker.queue({ lastValue: false });
  const answers = [
    await api.get(`${path}/value?key=A`),
    await api.delete(`${path}/value?key=A`),
    await api.get(`${path}/values`),
  ];

  for (const answer of answers) expectError(answer, 409, 'not_last_value_queue');
});

test.concurrent.each([{}, { strictOrder: true }, { lastValue: false }])(
  'a purge empties a queue with %j, and spares what is sent after it',
  async (options) => {
    const [queue, other] = [await broker.queue(options), await broker.queue()];
    const grouped = times(3, () => named('n1', { group: 'g' }));
    await queue.sendBatch(['A1', 'B1', ...grouped, ...times(12, () => 'n2')]);
    await other.send('A1');

    expect(await queue.purge()).toEqual({ count: 17, done: true });

    await queue.sendBatch(['A2', 'n3']);
    await queue.expectBodies('A2', 'n3');
    await other.expectBodies('A1');
  },
);

test.concurrent('a purge takes retained and retrying values, but no dead letters', async () => {
  const queue = await broker.queue({ retain: true });
  const taken = (name) => queue.send(name).then(() => queue.take());
  await queue.ack(await taken('A1'));
  await queue.nack(await taken('B1'), { delayMs: HOUR_MS });
  await queue.nack(await taken('n1'), { deadLetter: true });

  expect(await queue.purge()).toEqual({ count: 2, done: true });

  expect(await queue.values()).toEqual([]);
  expect(await queue.deadLetters()).toMatchObject([{ body: 'n1' }]);
});

test.concurrent('a purge during sends leaves no key stuck', async () => {
  const queue = await broker.queue();
  const sendMany = (key: string) => queue.sendEach(times(15, (index) => `${key}${index}`));

  await Promise.all([queue.purge(), sendMany('A'), sendMany('B'), queue.purge()]);

  await queue.sendBatch(['A-last', 'B-last']);
  await queue.expectBodies('A-last', 'B-last');
});

test.concurrent('a purge goes on past new messages that SQS offers before the old', () =>
  withBroker(async (own) => {
    const queue = await own.queue({ maxAttempts: 1 });
    own.clock.advance(HOUR_MS);
    await queue.sendBatch(times(40, () => 'n-new'));
    own.clock.advance(-HOUR_MS);
    await queue.sendBatch(times(3, () => 'n-old'));

    expect(await queue.purge()).toEqual({ count: 3, done: true });

    await queue.expectBodies(...times(40, () => 'n-new'));
  }),
);

test.concurrent('a deleted queue leaves no retained values or dead letters in the table', () =>
  withBroker(async (own) => {
    const queue = await own.queue({ retain: true });
    await queue.sendBatch(['A1', 'B1']);
    await queue.ack(await queue.take());
    await queue.nack(await queue.take(), { deadLetter: true });
    const scan = new ScanCommand({ TableName: own.stack.config.valuesTable });
    const countItems = async () => (await own.stack.clients.dynamodb.send(scan)).Count;
    expect(await countItems()).toBe(3);

    bodyOf(await own.api.delete(queue.path), 204);
    await own.finishTasks('schedule');

    expect(await countItems()).toBe(0);
  }, shortening('DelaySeconds')),
);
