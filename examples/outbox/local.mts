import { CreateTableCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { Client } from 'lastq';
import { startLocalBroker } from 'lastq/local';
import { Orders } from './orders.js';

const broker = await startLocalBroker({ autoCreateQueues: false });
const client = new Client({ url: broker.url });

// The local broker's DynamoDB holds the table of orders too.
const { dynamodb } = broker.direct;
const TableName = 'orders';
const keyed = (AttributeName: string) => [{ AttributeName, KeyType: 'HASH' as const }];
await dynamodb.send(
  new CreateTableCommand({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: [
      { AttributeName: 'id', AttributeType: 'S' },
      { AttributeName: 'unsent', AttributeType: 'S' },
    ],
    KeySchema: keyed('id'),
    GlobalSecondaryIndexes: [
      { IndexName: 'unsent', KeySchema: keyed('unsent'), Projection: { ProjectionType: 'ALL' } },
    ],
  }),
);
await waitUntilTableExists({ client: dynamodb, minDelay: 1, maxWaitTime: 30 }, { TableName });
const orders = new Orders(dynamodb, TableName, client);

// The queues do not exist yet, so the order is stored and its send fails.
await orders.place({ id: 'o-17', sku: 'bolt', cents: 250 });
for (const queue of ['orders', 'emails']) await client.queues.put(queue, { lastValue: false });
await Promise.all([orders.relay(), orders.relay()]);

for (const queue of ['orders', 'emails']) {
  for (const { body } of await client.receive(queue, { max: 10 })) console.log(queue, body);
}
await broker.close();
