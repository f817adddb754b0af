import { useBroker } from '../support/broker';
import { freshName, named } from '../support/data';
import { eventually } from '../support/wait';
import { all } from './iterables';
import { useClients } from './proxy';

const broker = useBroker();
const connect = useClients(broker);

test.concurrent('a queue is made, changed, counted, purged and deleted', async () => {
  const [{ client }, name] = [await connect(), freshName()];

  expect(await client.queues.put(name, { leaseMs: 5000 })).toMatchObject({ name, leaseMs: 5000 });
  expect(await client.queues.patch(name, { leaseMs: null })).toMatchObject({ leaseMs: 30_000 });
  await client.sendBatch(name, [named('A1'), named('n1')]);
  expect(await client.queues.get(name)).toMatchObject({ waiting: 2, inFlight: 0 });
  const { keys } = await client.queues.get(name, { countKeys: true });
  expect(keys).toEqual({ waiting: 1, inFlight: 0, retrying: 0, retained: 0, complete: true });
  await expect(client.queues.get(name, { countkeys: true } as object)).rejects.toThrow('countKeys');
  expect(await all(client.queues.list())).toContainEqual(expect.objectContaining({ name }));
  expect(await client.queues.purge(name)).toEqual({ count: 2, remaining: 0 });
  await client.queues.delete(name);

  await expect(client.queues.get(name)).rejects.toMatchObject({ code: 'queue_not_found' });
});

test.concurrent('a paused queue hands out nothing, and then its newest value', async () => {
  const [{ client }, queue] = [await connect(), await broker.queue()];

  expect(await client.queues.pause(queue.name)).toEqual({ paused: true });
  await queue.sendEach(['A1', 'A2']);
  await queue.expectNothing();
  expect(await client.queues.resume(queue.name)).toEqual({ paused: false });

  await queue.expectBodies('A2');
});

test.concurrent('queues subscribe side by side, and one unsubscribes', async () => {
  const [{ client }, topic] = [await connect(), freshName('t')];
  const [west, east] = [await broker.queue(), await broker.queue()];
  const filter = { region: 'eu' };

  const subscriptions = await Promise.all([
    client.topics.subscribe(topic, west.name, { filter }),
    client.topics.subscribe(topic, east.name),
  ]);
  await client.topics.unsubscribe(topic, east.name);

  expect(subscriptions).toEqual([{ queue: west.name, filter }, { queue: east.name }]);
  expect(await client.topics.get(topic)).toMatchObject({ subscriptions: [subscriptions[0]] });
});

test.concurrent('a temporary queue takes a reply, and ends with its connection', async () => {
  const [{ client }, requests] = [await connect(), await broker.queue()];
  const connection = await client.connect();
  const { name } = await connection.createTemporaryQueue();
  const options = { name: freshName(), lastValue: false };
  expect(await connection.createTemporaryQueue(options)).toMatchObject(options);

  await client.send(requests.name, 20, { headers: { replyTo: name } });
  const [request] = await client.receive<number>(requests.name, { waitMs: 5000 });
  await client.transform(request, (tx) => tx.send(`${request.headers.replyTo}`, request.body + 1));

  expect(await client.receive(name, { waitMs: 5000 })).toMatchObject([{ body: 21 }]);
  await connection.close();
  expect(name).toMatch(/^temp-/);
  await expect(client.queues.get(name)).rejects.toMatchObject({ code: 'queue_not_found' });
});

test.concurrent('a topic is made, published to, changed and deleted', async () => {
  const [{ client }, queue, name] = [await connect(), await broker.queue(), freshName('t')];
  const subscriptions = [{ queue: queue.name, filter: { region: ['eu'] } }];
  await client.topics.put(name, { subscriptions });

  const results = await client.publishBatch(name, [
    named('n1', { headers: { region: 'eu' } }),
    named('n2'),
  ]);
  await client.transaction((tx) => tx.publish(name, 'n3', { headers: { region: 'eu' } }));

  expect(results).toMatchObject([{ outcome: 'queued' }, { outcome: 'unrouted' }]);
  await queue.expectBodies('n1', 'n3');
  expect(await all(client.topics.list())).toContainEqual({ name, subscriptions });
  await client.topics.patch(name, { subscriptions: [] });
  expect(await client.topics.get(name)).toMatchObject({ subscriptions: [] });
  await client.topics.delete(name);
  await expect(client.publish(name, 1)).rejects.toMatchObject({ code: 'topic_not_found' });
});

test.concurrent('values are read, listed across pages, and withdrawn in call order', async () => {
  const [{ client }, { name }] = [await connect(), await broker.queue()];
  const odd = 'a b+é/&?#%';
  await client.sendBatch(name, [{ key: odd, body: Buffer.of(1) }, named('A1'), named('B1')]);

  await Promise.all([client.send(name, 'C1', { key: 'C' }), client.values.withdraw(name, 'C')]);

  expect(await client.values.get(name, 'C')).toBeUndefined();
  expect(await client.values.get(name, odd)).toMatchObject({
    body: Buffer.of(1),
    state: 'waiting',
  });
  const listed = await all(client.values.list(name, { pageSize: 2 }));
  expect(listed.map(({ key }) => key).sort()).toEqual(['A', 'B', odd]);
  expect(await all(client.values.list(name, { prefix: 'a b+' }))).toMatchObject([{ key: odd }]);
  expect(await all(client.values.list(name, { state: 'in-flight' }))).toEqual([]);
});

test.concurrent(
  'messages are settled by receipt; dead letters redriven and discarded',
  async () => {
    const [{ client }, queue] = [await connect(), await broker.queue()];
    const { name } = queue;
    await client.sendBatch(name, [named('A1'), named('B1'), named('C1')]);
    const [kept, ...failed] = (await client.receive(name, { max: 10 })).map(
      ({ receipt }) => receipt,
    );

    expect(await client.extend(name, [kept], 60_000)).toEqual(['ok']);
    expect(await client.ack(name, [kept])).toEqual(['ok']);
    expect(await client.nack(name, failed, { deadLetter: true, reason: 'Bad' })).toEqual([
      'ok',
      'ok',
    ]);

    const [letter] = await all(client.deadLetters.list(name));
    expect(letter).toMatchObject({ cause: 'rejected', reason: 'Bad' });
    expect(await client.deadLetters.redrive(name, [letter.deadLetterId])).toMatchObject([
      { outcome: 'redriven' },
    ]);
    await expect(client.deadLetters.discard(name, { all: true } as never)).rejects.toThrow("'all'");
    expect(await client.deadLetters.discard(name, 'all')).toMatchObject([{ outcome: 'discarded' }]);
    await queue.expectBodies(letter.body as string);
  },
);

test.concurrent('a connection heartbeats, and notices when it is taken over', async () => {
  const [{ client, proxy }, clientId] = [await connect(), freshName('c')];
  const connection = await client.connect({ clientId, ttlMs: 5000 });

  await expect(client.connect({ clientId })).rejects.toMatchObject({ code: 'client_id_in_use' });
  await client.connect({ clientId, takeover: true });

  await eventually(() => expect(connection.signal.reason?.code).toBe('connection_not_found'));
  expect(proxy.requests(new RegExp(`${connection.id}/heartbeat`))).not.toEqual([]);
});

test.concurrent('closing a session hands back its messages, and ends its producers', async () => {
  const [{ client }, queue] = [await connect(), await broker.queue({ leaseMs: 600_000 })];
  const session = await (await client.connect()).createSession();
  const [producer, consumer] = [await session.createProducer(), await session.createConsumer()];
  await producer.send(queue.name, 'A1', { key: 'A' });
  expect(await consumer.receive(queue.name, { waitMs: 5000 })).toHaveLength(1);

  await session.close();

  const [refused, own] = [producer.send(queue.name, 'n1'), client.send(queue.name, 'n2')];
  await expect(refused).rejects.toMatchObject({ status: 404 });
  await own;
  await queue.expectBodies('A1', 'n2');
});

test.concurrent('closing a connection rolls back its transaction', async () => {
  const [{ client }, queue] = [await connect(), await broker.queue()];
  const connection = await client.connect();

  const running = connection.transaction(async (tx) => {
    await tx.send(queue.name, 'n1');
    await connection.close();
  });

  await expect(running).rejects.toMatchObject({ code: 'transaction_rolled_back' });
  await queue.expectNothing();
});
