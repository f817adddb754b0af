/** The failures that each recipe is meant to survive. */
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { tableEvent } from '../../lib/local';
import { listenOnLoopback } from '../../lib/local/loopback';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../lib/time';
import { all } from '../client/iterables';
import { REFUSAL, useRig } from './rig';

const RETAINING = { requireKey: true, retain: true };
const PLAIN = { lastValue: false };

describe('the search index', () => {
  const rig = useRig({ index: { maxAttempts: 100 } });
  const index = { isDown: false, losesAnswer: false, requests: [], stored: new Map() };

  /** The bulk API's rules for external versions. A document without a numeric price is invalid. */
  function apply(request: string) {
    const lines = request.trim().split('\n');
    const items = [];
    while (lines.length > 0) {
      const [[action, { _id, version }]] = Object.entries(JSON.parse(lines.shift()));
      const document = action === 'index' ? JSON.parse(lines.shift()) : undefined;
      let result: object = { status: 200 };
      if (document && typeof document.price !== 'number') {
        result = { status: 400, error: { reason: 'Not a number' } };
      } else if (version <= index.stored.get(_id)?.version) {
        result = { status: 409, error: { reason: 'Version conflict' } };
      } else {
        index.stored.set(_id, { version, price: document?.price });
      }
      items.push({ [action]: result });
    }
    return items;
  }

  const server = createServer(async (request, response) => {
    index.requests.push(await text(request));
    if (index.isDown) return response.writeHead(503).end();
    const items = apply(index.requests.at(-1));
    if (index.losesAnswer) response.destroy();
    else response.end(JSON.stringify({ items }));
    index.losesAnswer = false;
  });

  let table;
  const write = (id, price?) => table.feed(tableEvent({ keys: { id }, item: price && { price } }));
  const priceOf = (id) => index.stored.get(id).price;
  const letters = () => all(rig.client.deadLetters.list('index'));

  beforeAll(async () => {
    process.env.SEARCH_URL = await listenOnLoopback(server);
    table = rig.broker.addSource('index', { type: 'dynamoDbTable' });
    await rig.broker.attach('index', rig.load('search-index/indexer').handler);
  });
  afterAll(() => server.close().closeAllConnections());

  test('catches up after an outage, and a late request brings no deleted product back', async () => {
    await write('gone', 1);
    await rig.pass(MINUTE_MS);
    expect(priceOf('gone')).toBe(1);

    index.isDown = true;
    await write('gone', 2);
    await write('kept', 1);
    await rig.pass(6 * MINUTE_MS);
    const failed = [...index.requests];
    await write('gone');
    await write('kept', 2);
    index.isDown = false;
    await rig.pass(2 * MINUTE_MS);
    failed.forEach(apply);

    expect([priceOf('gone'), priceOf('kept')]).toEqual([undefined, 2]);
    expect(await letters()).toEqual([]);
  });

  test('acks a product that the index stored before its answer was lost', async () => {
    index.losesAnswer = true;
    await write('twice', 1);
    await rig.pass(MINUTE_MS);

    expect(index.requests.filter((request) => request.includes('twice'))).toHaveLength(2);
    expect(await rig.client.values.get('index', 'twice')).toBeUndefined();
  });

  test('makes a dead letter of an invalid product at once, and indexes the rest', async () => {
    await Promise.all([write('invalid', 'free'), write('valid', 3)]);
    await rig.pass(MINUTE_MS);

    expect(priceOf('valid')).toBe(3);
    expect(await letters()).toMatchObject([
      { key: 'invalid', attempts: 1, reason: 'Not a number' },
    ]);
  });

  test('keeps the old state of a product that grows too large, and leaves a dead letter', async () => {
    await write('large', 1);
    await rig.pass(MINUTE_MS);
    const item = { price: 2, text: 'x'.repeat(300_000) };
    await table.feed(tableEvent({ keys: { id: 'large' }, item }));
    await rig.pass(MINUTE_MS);

    expect(priceOf('large')).toBe(1);
    const { deadLetterId } = (await letters()).find(({ cause }) => cause === 'invalid_event');
    expect(await rig.client.deadLetters.redrive('index', [deadLetterId])).toMatchObject([
      { outcome: 'too_large' },
    ]);
  });
});

describe('device state', () => {
  const rig = useRig({ devices: RETAINING });
  const reading = (device, boot, count) => ({ device, boot, count, celsius: count });

  test('is the newest of readings that come mixed, twice and at once, and it lasts', async () => {
    const { report, read } = rig.load('device-state/devices');
    const readings = [7, 900, 3].flatMap((count) => [2, 1].map((boot) => [boot, count]));
    rig.proxy.spoil(/messages/, 'lose-reply');
    await Promise.all(readings.map(([boot, count]) => report(reading('a', boot, count))));
    await rig.pass(40 * DAY_MS);

    expect(await report(reading('a', 1, 5000))).toBe('stale');
    expect(await read({ device: 'a' })).toEqual(reading('a', 2, 900));
  });

  test('can be read after a consumer has acked it', async () => {
    const { report, read } = rig.load('device-state/devices');
    await report(reading('b', 1, 1));

    expect(await rig.drain('devices')).toContainEqual(reading('b', 1, 1));
    expect(await read({ device: 'b' })).toEqual(reading('b', 1, 1));
  });

  test('of a retired device stays deleted for 30 days', async () => {
    const { report, read, retire } = rig.load('device-state/devices');
    await report(reading('c', 1, 1));
    await retire({ device: 'c' });
    await rig.pass(29 * DAY_MS);

    expect(await report(reading('c', 9, 1))).toBe('stale');
    expect(await read({ device: 'c' })).toBeNull();
  });
});

describe('reminders', () => {
  const rig = useRig({ invoices: RETAINING, reminders: RETAINING });
  const inDays = (days) => new Date(rig.broker.now() + days * DAY_MS).toISOString();
  let tracker, reminded;

  async function save(id, version, dueAt, paid = false) {
    await rig.client.send('invoices', { id, dueAt, paid }, { key: id, version });
    await rig.pass(MINUTE_MS);
  }
  async function startTracker() {
    tracker = await rig.broker.attach(
      'invoices',
      rig.load('reminder-service/track-invoice').handler,
    );
  }

  beforeAll(async () => {
    await startTracker();
    await rig.broker.attach('reminders', rig.load('reminder-service/remind').handler);
  });
  beforeEach(() => {
    reminded = [];
    const { mailer } = rig.load('reminder-service/remind');
    jest.spyOn(mailer, 'remind').mockImplementation(({ id, dueAt }) => reminded.push([id, dueAt]));
  });

  test('are neither moved nor brought back by a late update', async () => {
    const [first, second] = [inDays(30), inDays(2)];
    await save('hastened', 1, first);
    await save('hastened', 3, second);
    await save('hastened', 2, inDays(20));
    await save('paid', 1, first);
    await save('paid', 3, first, true);
    await save('paid', 2, second);
    expect(await all(rig.client.scheduled.list('reminders'))).toMatchObject([
      { key: 'hastened', deliverAt: second },
    ]);

    await rig.pass(31 * DAY_MS);
    expect(reminded).toEqual([['hastened', second]]);
  });

  test('are not sent if a payment or a new date came too late to cancel them', async () => {
    const [first, second] = [inDays(1), inDays(3)];
    for (const id of ['just-paid', 'just-moved']) await save(id, 1, first);
    await tracker.close();
    await save('just-paid', 2, first, true);
    await save('just-moved', 2, second);
    await rig.pass(2 * DAY_MS);
    expect(reminded).toEqual([]);

    await startTracker();
    await rig.pass(2 * DAY_MS);
    expect(reminded).toEqual([['just-moved', second]]);
  });

  test.each([
    ['an earlier date', (dueAt) => new Date(Date.parse(dueAt) - HOUR_MS).toISOString()],
    ['the same date in other words', (dueAt) => dueAt.replace('Z', '+00:00')],
  ])('are sent once if %s came too late to move them', async (id, change) => {
    const first = inDays(1);
    await save(id, 1, first);
    await tracker.close();
    await save(id, 2, change(first));
    await rig.pass(2 * DAY_MS);
    await startTracker();
    await rig.pass(DAY_MS);

    expect(reminded).toEqual([[id, change(first)]]);
  });

  test('come once for each due date, through a failure and later edits', async () => {
    const overdue = inDays(-1);
    rig.proxy.spoil(/reminders\/messages/, REFUSAL);
    await save('edited', 1, overdue);
    await rig.pass(40 * DAY_MS);
    await save('edited', 2, overdue);
    const extended = inDays(1);
    await save('edited', 3, extended);
    await rig.pass(2 * DAY_MS);

    expect(reminded.map(([, dueAt]) => dueAt)).toEqual([overdue, extended]);
  });

  test('that are too far ahead leave a dead letter', async () => {
    await save('distant', 1, inDays(500));
    await rig.pass(HOUR_MS);

    expect(await all(rig.client.deadLetters.list('invoices'))).toMatchObject([
      { key: 'distant', reason: expect.stringContaining('400 days') },
    ]);
  });
});

describe('transform', () => {
  const rig = useRig({ orders: PLAIN, invoices: PLAIN, shipments: PLAIN });
  beforeAll(() => rig.broker.attach('orders', rig.load('transform/bill').handler));

  test.each([
    ['between the two sends', 'o-1', /shipments\/messages/, REFUSAL],
    ['before the commit', 'o-2', /commit/, REFUSAL],
    ["as the commit's answer is on its way", 'o-3', /commit/, 'lose-reply'],
  ])('gives each output once after a failure %s', async (_, id, request, fault) => {
    const before = rig.proxy.requests(request).length;
    // Code that has crashed cannot roll back.
    if (fault === REFUSAL) rig.proxy.spoil(/rollback/, REFUSAL);
    rig.proxy.spoil(request, fault);
    await rig.client.send('orders', { id, sku: 'bolt', cents: 250 });
    await rig.pass(5 * MINUTE_MS);

    expect(rig.proxy.requests(request).length - before).toBe(2);
    expect(await rig.drain('invoices')).toEqual([{ order: id, cents: 250 }]);
    expect(await rig.drain('shipments')).toEqual([{ order: id, sku: 'bolt' }]);
    expect(await rig.client.queues.get('orders')).toMatchObject({ waiting: 0, inFlight: 0 });
  });
});
