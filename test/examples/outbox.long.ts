import { CreateTableCommand, ScanCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { Orders } from '../../examples/outbox/orders';
import { Client } from '../../lib';
import { HOUR_MS } from '../../lib/time';
import { REFUSAL, useRig } from './rig';

const TableName = 'orders';
const rig = useRig({ orders: { lastValue: false }, emails: { lastValue: false } });
const orderOf = (id) => ({ id, sku: 'bolt', cents: 250 });

/** A new process. Its call of DynamoDB named `failing` fails, after it has applied if `applies`. */
function newOrders({ failing = '', applies = false } = {}) {
  const send = async (command) => {
    const fails = command.constructor.name === `${failing}Command`;
    // One item to a page, so that the relay has to turn pages.
    if (command instanceof ScanCommand) command.input.Limit = 1;
    const answer = (!fails || applies) && (await rig.broker.direct.dynamodb.send(command));
    if (fails) throw new Error('The process was cut off.');
    return answer;
  };
  return new Orders({ send }, TableName, new Client({ url: rig.proxy.url }));
}

async function expectSent(...ids) {
  const byId = (bodies) => bodies.map(({ id, confirm }) => id ?? confirm).sort();
  expect(byId(await rig.drain('orders'))).toEqual(ids);
  expect(byId(await rig.drain('emails'))).toEqual(ids);
}

async function unsentCount() {
  const scan = new ScanCommand({ TableName, IndexName: 'unsent' });
  return (await rig.broker.direct.dynamodb.send(scan)).Count;
}

beforeAll(async () => {
  const client = rig.broker.direct.dynamodb;
  const keyed = (AttributeName) => [{ AttributeName, KeyType: 'HASH' }];
  const attribute = (AttributeName) => ({ AttributeName, AttributeType: 'S' });
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['id', 'unsent'].map(attribute),
      KeySchema: keyed('id'),
      GlobalSecondaryIndexes: [
        { IndexName: 'unsent', KeySchema: keyed('unsent'), Projection: { ProjectionType: 'ALL' } },
      ],
    }),
  );
  await waitUntilTableExists({ client, minDelay: 0.01, maxWaitTime: 30 }, { TableName });
});
beforeEach(() => void jest.spyOn(console, 'error').mockImplementation(() => {}));
afterEach(async () => expect(await unsentCount()).toBe(0));

test('an order is sent without the relay, and placing it again days later sends nothing', async () => {
  await newOrders().place(orderOf('a'));
  await expectSent('a');

  await rig.pass(72 * HOUR_MS);
  await newOrders().place(orderOf('a'));
  await expectSent();
});

test('a write that fails sends nothing', async () => {
  await expect(newOrders({ failing: 'PutItem' }).place(orderOf('b'))).rejects.toThrow('cut off');
  await newOrders().relay();
  await expectSent();
});

test('a crash after the write loses nothing', async () => {
  const crashing = newOrders({ failing: 'PutItem', applies: true });
  await expect(crashing.place(orderOf('c'))).rejects.toThrow('cut off');
  await expectSent();

  await newOrders().relay();
  await expectSent('c');
});

test('crashes after the send double nothing', async () => {
  await newOrders({ failing: 'UpdateItem' }).place(orderOf('d'));
  await expectSent('d');
  await expect(newOrders({ failing: 'UpdateItem' }).relay()).rejects.toThrow('still unsent: 1');
  expect(await unsentCount()).toBe(1);

  // By now SQS has forgotten its own deduplication ids.
  await rig.pass(23 * HOUR_MS);
  await newOrders().relay();
  await expectSent();
});

test('the relay goes on past an order that fails, and reports it', async () => {
  rig.proxy.spoil(/messages/, REFUSAL, 4);
  for (const id of ['e', 'f', 'g']) await newOrders().place(orderOf(id));

  await expect(newOrders().relay()).rejects.toThrow('still unsent: 1');
  expect(await unsentCount()).toBe(1);
  await newOrders().relay();
  await expectSent('e', 'f', 'g');
});
