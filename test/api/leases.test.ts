import { useBroker } from '../support/broker';
import { expectError } from '../support/http';
import { sleep } from '../support/wait';

const broker = useBroker();

const KEYED_AND_KEYLESS = ['A1', 'n1'];
const SETTLEMENTS = [
  ['ack', {}],
  ['nack', { delayMs: 0 }],
  ['release', {}],
  ['extend', { leaseMs: 1000 }],
] as const;

async function holding(name: string, { queueOptions = {}, leaseMs = undefined } = {}) {
  const queue = await broker.queue(queueOptions);
  await queue.send(name);
  return { queue, message: await queue.take({ leaseMs }) };
}

test.concurrent.each(KEYED_AND_KEYLESS)(
  'an ack of %s is final, and can be repeated',
  async (name) => {
    const { queue, message } = await holding(name);

    expect([await queue.ack(message), await queue.ack(message)]).toEqual(['ok', 'ok']);

    expect(await queue.release(message)).toBe('lease_lost');
    expect(await queue.describe()).toMatchObject({ waiting: 0, inFlight: 0 });
    await queue.expectNothing();
  },
);

test.concurrent.each(KEYED_AND_KEYLESS)(
  '%s comes back after a nack, as attempt 2',
  async (name) => {
    const { queue, message } = await holding(name);
    await queue.expectNothing();

    expect(await queue.nack(message, { delayMs: 0, reason: 'try again' })).toBe('ok');

    const { receipt, ...same } = message;
    const again = await queue.take();
    expect(again).toMatchObject({ id: same.id, body: name, sentAt: same.sentAt, attempt: 2 });
    expect(again.sequence).toBe(same.sequence);
    expect(again.receipt).not.toBe(receipt);
  },
);

test.concurrent.each(KEYED_AND_KEYLESS)(
  "%s comes back when the queue's lease ends",
  async (name) => {
    const { queue, message } = await holding(name, { queueOptions: { leaseMs: 1000 } });
    const again = await queue.take();
    expect(again).toMatchObject({ id: message.id, attempt: 2 });
  },
);

test.concurrent.each(KEYED_AND_KEYLESS)('a nack keeps %s away for its delay', async (name) => {
  const { queue, message } = await holding(name, { leaseMs: 600_000 });
  const start = Date.now();

  await queue.nack(message, { delayMs: 1001 });

  expect(await queue.take()).toMatchObject({ id: message.id });
  expect(Date.now() - start).toBeGreaterThanOrEqual(1001);
});

test.concurrent.each(KEYED_AND_KEYLESS)('the backoff of %s doubles', async (name) => {
  const held = await holding(name, { queueOptions: { retryDelayMs: 1000 }, leaseMs: 600_000 });
  let { message } = held;

  for (const backoffMs of [1000, 2000]) {
    const start = Date.now();
    await held.queue.nack(message);
    message = await held.queue.take({ leaseMs: 600_000 });
    expect(Date.now() - start).toBeGreaterThanOrEqual(backoffMs);
  }

  expect(message.attempt).toBe(3);
});

test.concurrent('the backoff stops growing at maxRetryDelayMs', async () => {
  const queueOptions = { retryDelayMs: 1000, maxRetryDelayMs: 1000, leaseMs: 600_000 };
  const held = await holding('A1', { queueOptions });
  let { message } = held;
  while (message.attempt < 8) {
    await held.queue.nack(message, { delayMs: 0 });
    message = await held.queue.take();
  }

  // Doubled seven times, the delay would be over two minutes.
  await held.queue.nack(message);

  expect(await held.queue.take()).toMatchObject({ attempt: 9 });
});

test.concurrent('a release hands a value back at once, and does not count', async () => {
  const { queue, message } = await holding('A1', { leaseMs: 600_000 });
  expect(await queue.release(message)).toBe('ok');
  expect(await queue.receive()).toMatchObject([{ id: message.id, attempt: 1 }]);
});

test.concurrent('releases of a keyless message use up none of its attempts', async () => {
  const queue = await broker.queue({ maxAttempts: 2 });
  await queue.send('n1');
  const attempts = [];
  for (const action of ['release', 'release', 'nack', 'release', 'release', 'nack']) {
    const message = await queue.take();
    attempts.push(message.attempt);
    await queue.settle(action, [message], action === 'nack' ? { delayMs: 0 } : {});
  }
  expect(attempts).toEqual([1, 1, 1, 2, 2, 2]);
  expect(await queue.deadLetters()).toMatchObject([{ body: 'n1', attempts: 2 }]);
});

test.concurrent('a release hands a keyless message back at once', async () => {
  const { queue, message } = await holding('n1', { leaseMs: 600_000 });
  expect(await queue.release(message)).toBe('ok');
  expect(await queue.receive()).toMatchObject([{ id: message.id }]);
});

test.concurrent.each(KEYED_AND_KEYLESS)(
  'an extended lease on %s outlasts the first',
  async (name) => {
    const { queue, message } = await holding(name, { leaseMs: 3000 });

    expect(await queue.extend(message, 600_000)).toBe('ok');
    await sleep(3100);

    await queue.expectNothing();
    expect(await queue.ack(message)).toBe('ok');
  },
);

test.concurrent.each(KEYED_AND_KEYLESS)('extend can also shorten the lease on %s', async (name) => {
  const { queue, message } = await holding(name, { leaseMs: 600_000 });
  await queue.extend(message, 1000);
  expect(await queue.take()).toMatchObject({ id: message.id, attempt: 2 });
});

test.concurrent.each(SETTLEMENTS)(
  'a late %s leaves the next holder alone',
  async (action, fields) => {
    const { queue, message: late } = await holding('A1', { leaseMs: 1000 });
    const current = await queue.take({ leaseMs: 600_000 });

    expect(await queue.settle(action, [late], fields)).toEqual(['lease_lost']);

    await queue.expectNothing();
    expect(await queue.release(current)).toBe('ok');
    await queue.expectBodies('A1');
  },
);

test.concurrent.each(SETTLEMENTS)(
  'a late %s leaves a newer value alone',
  async (action, fields) => {
    const { queue, message: late } = await holding('A1', { leaseMs: 1000 });
    await queue.send('A2');
    const newer = await queue.take({ leaseMs: 600_000 });

    expect(await queue.settle(action, [late], fields)).toEqual(['lease_lost']);

    expect(await queue.release(newer)).toBe('ok');
    await queue.expectBodies('A2');
  },
);

test.concurrent('a repeated ack does not remove the next value', async () => {
  const { queue, message } = await holding('A1');
  await queue.ack(message);
  await queue.send('A2');

  await queue.ack(message);

  await queue.expectBodies('A2');
});

test.concurrent('a receipt is spent once its value is released', async () => {
  const { queue, message } = await holding('A1');
  await queue.release(message);

  expect(await queue.ack(message)).toBe('lease_lost');

  await queue.expectBodies('A1');
});

test.concurrent('each receipt of a request gets its own outcome, in order', async () => {
  const { queue, message: lost } = await holding('A1');
  await queue.release(lost);
  await queue.sendBatch(['n1', 'B1']);
  const [first, ...rest] = [await queue.take(), await queue.take(), await queue.take()];

  const outcomes = await queue.settle('ack', [first, lost, ...rest, first]);

  expect(outcomes).toEqual(['ok', 'lease_lost', 'ok', 'ok', 'ok']);
  expect(await queue.describe()).toMatchObject({ waiting: 0, inFlight: 0 });
});

test.concurrent.each(SETTLEMENTS)("%s refuses another queue's receipt", async (action, fields) => {
  for (const name of KEYED_AND_KEYLESS) {
    const [own, other] = [await holding(name), await holding(name)];
    const receipts = [own.message.receipt, other.message.receipt];

    expectError(await own.queue.post(action, { receipts, ...fields }), 400, 'invalid_receipt');

    for (const { queue, message } of [own, other]) {
      expect(await queue.release(message)).toBe('ok');
    }
  }
});

test.concurrent('a damaged receipt is refused', async () => {
  const { queue, message } = await holding('A1');
  const encoded = (text) => Buffer.from(text).toString('base64url');

  for (const receipt of [
    'nonsense',
    message.receipt.slice(0, 20),
    encoded('null'),
    encoded('[]'),
  ]) {
    expectError(await queue.post('ack', { receipts: [receipt] }), 400, 'invalid_receipt');
  }

  expect(await queue.ack(message)).toBe('ok');
});
