import { DAY_MS, HOUR_MS } from '../../lib/time';
import { useBroker, withBroker } from '../support/broker';
import { named } from '../support/data';
import { Faults, type AwsCall, type Interceptor } from '../support/faults';
import { bodyOf, expectError } from '../support/http';
import type { TestQueue } from '../support/queue';

const faults = new Faults();
const broker = useBroker(faults.options);

const NO_KEYS = { waiting: 0, inFlight: 0, retrying: 0, retained: 0, complete: true };

async function status(queue: TestQueue, api = queue.api) {
  return bodyOf(await api.get(`${queue.path}?countKeys=true`));
}

/** Asserts the counts, and that the list of values agrees with them. */
async function expectKeys(queue: TestQueue, counts: object) {
  const expected = { ...NO_KEYS, ...counts };
  expect((await status(queue)).keys).toEqual(expected);

  const listed = { ...NO_KEYS };
  for (const { state } of await queue.values()) listed[state.replace('-f', 'F')]++;
  expect(listed).toEqual(expected);
}

function noteCalls() {
  const calls: AwsCall[] = [];
  const api = faults.through(broker.api, (call, proceed) => {
    calls.push(call);
    return proceed();
  });
  const count = (name: string) => calls.filter(({ operation }) => operation === name).length;
  return { api, count };
}

/** Makes DynamoDB end each page after one item, as it would if the items were huge. */
const oneItemPages: Interceptor = ({ operation, input }, proceed) =>
  operation === 'Query' ? proceed({ ...input, Limit: 1 }) : proceed();

const manyKeys = (count: number) => Array.from({ length: count }, (_, key) => ({ key: `${key}` }));

test.concurrent('withdrawn keys stay in the count of SQS, and leave that of keys', async () => {
  const queue = await broker.queue();
  await queue.sendBatch(['A1', 'B1', 'C1', 'n1']);
  await expectKeys(queue, { waiting: 3 });

  for (const key of ['A', 'B', 'C']) await queue.withdraw(key);

  expect(await status(queue)).toMatchObject({ waiting: 4, keys: NO_KEYS });
});

test.concurrent('a key is counted once, in the state of its latest value', async () => {
  const queue = await broker.queue({ retain: true, leaseMs: HOUR_MS });
  await queue.send('A1');
  const first = await queue.take();
  await expectKeys(queue, { inFlight: 1 });

  await queue.nack(first, { delayMs: HOUR_MS });
  await expectKeys(queue, { retrying: 1 });

  await queue.send('A2');
  await expectKeys(queue, { waiting: 1 });

  const second = await queue.take();
  await queue.send('A3');
  await expectKeys(queue, { waiting: 1 });

  await queue.ack(second);
  await queue.drain(1);
  await expectKeys(queue, { retained: 1 });
});

test.concurrent.each([
  [false, {}],
  [true, { retained: 1 }],
])('a dead letter counts only as a retained value (retain %s)', async (retain, counts) => {
  const queue = await broker.queue({ retain });
  await queue.send('A1');

  await queue.nack(await queue.take(), { deadLetter: true });

  await expectKeys(queue, counts);
});

test.concurrent('a key whose priority rose is in two bands, and counts once', async () => {
  const queue = await broker.queue({ prioritized: true });
  await queue.sendEach([named('A1', { priority: 1 }), named('B1', { priority: 1 })]);
  await queue.send(named('A2', { priority: 9 }));
  const { api, count } = noteCalls();

  const plainRead = bodyOf(await api.get(queue.path));

  expect(plainRead).toMatchObject({ waiting: 3, waitingByBand: { high: 1, normal: 0, low: 2 } });
  expect(plainRead).not.toHaveProperty('keys');
  expect([count('GetQueueAttributes'), count('Query')]).toEqual([3, 0]);
  await expectKeys(queue, { waiting: 2 });
});

test.concurrent('a plain queue has no keys to count, and countKeys is checked', async () => {
  const [plain, queue] = [await broker.queue({ lastValue: false }), await broker.queue()];

  expect(await status(plain)).toEqual(await plain.describe());
  expect(await status(queue)).not.toHaveProperty('waitingByBand');
  expect(bodyOf(await broker.api.get(`${queue.path}?countKeys=false`))).not.toHaveProperty('keys');
  expectError(await broker.api.get(`${queue.path}?countKeys=1`), 400, 'invalid_request', 'true');
  expectError(await broker.api.get(`${queue.path}?countkeys=true`), 400, 'unknown_field');
});

test.concurrent('a count reads no separate body', async () => {
  const queue = await broker.queue({ separateBodies: true });
  await queue.send({ key: 'A', body: 'x'.repeat(2000) });
  const { api, count } = noteCalls();

  expect((await status(queue, api)).keys).toEqual({ ...NO_KEYS, waiting: 1 });

  // The one item is the queue's definition.
  expect([count('GetItem'), count('BatchGetItem'), count('Query')]).toEqual([1, 0, 16]);
});

test.concurrent('a count follows pages, and gives lower bounds after four a shard', async () => {
  const queue = await broker.queue();
  const api = faults.through(broker.api, oneItemPages);
  await queue.sendBatch(manyKeys(3));
  expect((await status(queue, api)).keys).toEqual({ ...NO_KEYS, waiting: 3 });

  await queue.sendBatch(manyKeys(65));

  const { keys } = await status(queue, api);
  expect(keys.complete).toBe(false);
  expect(keys.waiting).toBeGreaterThan(16);
  expect(keys.waiting).toBeLessThanOrEqual(64);
  await expectKeys(queue, { waiting: 65 });
});

test('time ends values, leases, a slow count and dead letters', async () => {
  await withBroker(async (own) => {
    const queue = await own.queue({ leaseMs: 2 * HOUR_MS });
    const brief = { ttlMs: HOUR_MS };
    await queue.send('D1');
    await queue.nack(await queue.take(), { deadLetter: true });
    await queue.send(named('A1', brief));
    await queue.take();
    // Neither a key nor a body that looks like an expiry is taken for one.
    const past = { sentAt: '2000-01-01T00:00:00.000Z', expiresAt: '2000-01-01T00:00:00.000Z' };
    const lookalike = { key: JSON.stringify({ id: 1, ...past }), body: { id: 1, ...past } };
    await queue.sendBatch([named('B1', brief), lookalike]);
    await expectKeys(queue, { waiting: 2, inFlight: 1 });

    own.clock.advance(1.5 * HOUR_MS);
    await expectKeys(queue, { waiting: 1, inFlight: 1 });
    own.clock.advance(HOUR_MS);
    await expectKeys(queue, { waiting: 1 });

    let queries = 0;
    const slow = faults.through(own.api, (call, proceed) => {
      if (call.operation === 'Query' && ++queries === 1) own.clock.advance(6000);
      return oneItemPages(call, proceed);
    });
    await queue.sendBatch(manyKeys(17));
    expect((await status(queue, slow)).keys.complete).toBe(false);
    expect(queries).toBe(16);

    const [{ deadLetterId }] = await queue.deadLetters();
    own.clock.advance(15 * DAY_MS);
    expect(await queue.deadLetters(`id=${deadLetterId}`)).toEqual([]);
  }, faults.options);
});

test.concurrent('a page of dead letters finds the superseded ones in one read', async () => {
  const queue = await broker.queue();
  await queue.sendBatch(['A1', 'B1', 'C1', 'n1']);
  for (let taken = 0; taken < 4; taken++)
    await queue.nack(await queue.take(), { deadLetter: true });
  await queue.send('A2');
  await queue.withdraw('B');
  const { api, count } = noteCalls();

  const { messages } = bodyOf(await api.get(`${queue.path}/dead-letters`));

  const marks = Object.fromEntries(messages.map(({ body, superseded }) => [body, superseded]));
  expect(marks).toStrictEqual({ A1: true, B1: true, C1: undefined, n1: undefined });
  expect(count('BatchGetItem')).toBe(1);
  const ids = messages.map(({ deadLetterId }) => deadLetterId);
  const { results } = bodyOf(await queue.post('dead-letters/redrive', { ids }));
  expect(results.map(({ outcome }) => outcome)).toEqual(
    messages.map(({ superseded }) => (superseded ? 'superseded' : 'redriven')),
  );
});

test.concurrent('a redrive that was cut off does not supersede its own letter', async () => {
  const queue = await broker.queue();
  await queue.send('A1');
  await queue.nack(await queue.take(), { deadLetter: true });
  const cutOff = faults.through(broker.api, async ({ operation }, proceed) => {
    if (operation === 'DeleteItem') throw new Error('The function was cut off.');
    return proceed();
  });

  await cutOff.post(`${queue.path}/dead-letters/redrive`, { all: true });

  await expectKeys(queue, { waiting: 1 });
  const letters = await queue.deadLetters();
  expect(letters.map(({ superseded }) => superseded)).toEqual([undefined]);
});

test.concurrent('a dead letter is read by its id', async () => {
  const queue = await broker.queue();
  for (const name of ['A1', 'A2']) {
    await queue.send(name);
    await queue.nack(await queue.take(), { deadLetter: true });
  }
  const get = (query: string) => broker.api.get(`${queue.path}/dead-letters?${query}`);
  const letters = await queue.deadLetters();
  expect(letters).toHaveLength(2);

  for (const letter of letters) {
    expect(bodyOf(await get(`id=${letter.deadLetterId}`))).toEqual({ messages: [letter] });
  }
  expect(bodyOf(await get(`id=${letters[0].deadLetterId.slice(0, -1)}`))).toEqual({ messages: [] });
  expectError(await get('id='), 400, 'invalid_request', 'id');
  const { cursor } = bodyOf(await get('limit=1'));
  expectError(await get(`id=a&cursor=${cursor}`), 400, 'invalid_request', 'id', 'cursor');
});
