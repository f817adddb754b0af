import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { startLocalBroker, tableEvent } from 'lastq/local';
import { handler } from './indexer.js';

// This stands in for the index. It prints each request, and accepts its one action.
const index = createServer(async (request, response) => {
  process.stdout.write(await text(request));
  response.end(JSON.stringify({ items: [{ index: { status: 200 } }] }));
});
await once(index.listen(0, '127.0.0.1'), 'listening');
process.env.SEARCH_URL = `http://127.0.0.1:${(index.address() as AddressInfo).port}/products`;

const broker = await startLocalBroker();
const table = broker.addSource('index', { type: 'dynamoDbTable' });
const keys = { id: 'bolt' };

async function invokeIndexer(): Promise<void> {
  const { event, context, finish } = await broker.lambdaEvent('index');
  await finish(await handler(event, context));
}

for (const price of [1, 2, 3]) await table.feed(tableEvent({ keys, item: { price } }));
await invokeIndexer();
await table.feed(tableEvent({ keys })); // The product is deleted.
await invokeIndexer();

await broker.close();
index.close();
