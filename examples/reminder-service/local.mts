import { Client } from 'lastq';
import { startLocalBroker } from 'lastq/local';

const DAY_MS = 86_400_000;
const broker = await startLocalBroker();
const client = new Client({ url: broker.url });
await client.queues.put('invoices', { requireKey: true, retain: true });
await client.queues.put('reminders', { requireKey: true, retain: true });
process.env.LASTQ_URL = broker.url;
await broker.attach('invoices', (await import('./track-invoice.js')).handler);
await broker.attach('reminders', (await import('./remind.js')).handler);

/** Your service makes this send whenever an invoice changes. Its revision rises each time. */
async function save(id: string, revision: number, dueInDays: number, paid = false): Promise<void> {
  const dueAt = new Date(broker.now() + dueInDays * DAY_MS).toISOString();
  await client.send('invoices', { id, dueAt, paid }, { key: id, version: revision });
}

for (const id of ['inv-1', 'inv-2', 'inv-3']) await save(id, 1, 1);
await broker.advanceTime(60_000); // All three reminders are now set for day 1.
await save('inv-2', 2, 2.5); // This one is moved to day 3.
await save('inv-3', 2, 1, true); // This one is paid.

for (const day of [1, 2, 3]) {
  console.log(`Day ${day}`);
  await broker.advanceTime(DAY_MS);
}
await broker.close();
