import { Client } from 'lastq';
import { startLocalBroker } from 'lastq/local';

const broker = await startLocalBroker();
const client = new Client({ url: broker.url });
for (const queue of ['orders', 'invoices', 'shipments']) {
  await client.queues.put(queue, { lastValue: false });
}
process.env.LASTQ_URL = broker.url;
const { handler } = await import('./bill.js');

const order = { id: 'o-17', sku: 'bolt', cents: 250 };
const messages = [{ body: order }, { body: order }, { body: { id: 'o-18' } }];
const { event, context, finish } = await broker.lambdaEvent('orders', messages);
await finish(await handler(event, context));

for (const queue of ['invoices', 'shipments']) {
  for (const { body } of await client.receive(queue, { max: 10 })) console.log(queue, body);
}
for await (const { body, reason } of client.deadLetters.list('orders')) console.log(body, reason);
await broker.close();
