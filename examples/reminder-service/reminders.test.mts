import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Client } from 'lastq';
import { startLocalBroker } from 'lastq/local';

const HOUR_MS = 3_600_000;

// As on AWS, a misspelt name of a queue is then an error.
const broker = await startLocalBroker({ autoCreateQueues: false });
after(() => broker.close());
const client = new Client({ url: broker.url });
await client.queues.put('invoices', { requireKey: true, retain: true });
await client.queues.put('reminders', { requireKey: true, retain: true, maxAttempts: 3 });

// The handlers read LASTQ_URL when they are loaded, so import them after it is set.
process.env.LASTQ_URL = broker.url;
const { handler: trackInvoice } = await import('./track-invoice.js');
const { handler: remind, mailer } = await import('./remind.js');
await broker.attach('invoices', trackInvoice);
await broker.attach('reminders', remind);

const pass = (ms: number) => broker.advanceTime(ms, { handlerWaitMs: 30_000 });

function save(id: string, { revision = 1, dueInMs = 2 * HOUR_MS, paid = false } = {}) {
  const dueAt = new Date(broker.now() + dueInMs).toISOString();
  return client.send('invoices', { id, dueAt, paid }, { key: id, version: revision });
}

test('a reminder comes when it is due, and not before', async (t) => {
  const { mock } = t.mock.method(mailer, 'remind', async () => {});
  await save('inv-1');

  await pass(HOUR_MS);
  assert.equal(mock.callCount(), 0);
  await pass(2 * HOUR_MS);
  assert.equal(mock.callCount(), 1);
});

test('a payment cancels the reminder', async (t) => {
  const { mock } = t.mock.method(mailer, 'remind', async () => {});
  await save('inv-2');
  await pass(HOUR_MS);

  await save('inv-2', { revision: 2, paid: true });
  await pass(24 * HOUR_MS);
  assert.equal(mock.callCount(), 0);
});

test('a reminder that keeps failing is retried, and then is a dead letter', async (t) => {
  const { mock } = t.mock.method(mailer, 'remind', () => Promise.reject(new Error('No mail')));
  await save('inv-3');

  await pass(3 * HOUR_MS);
  assert.equal(mock.callCount(), 3);
  const { value: letter } = await client.deadLetters.list('reminders').next();
  assert.deepEqual([letter?.key, letter?.reason], ['inv-3', 'No mail']);
});
