import { MINUTE_MS } from '../../lib/time';
import { named, outcomesOf, times } from '../support/data';
import { Faults, cutOffAfter } from '../support/faults';
import { expectError } from '../support/http';
import { TestQueue } from '../support/queue';
import { delayMs, withSchedules } from '../support/schedules';

const bodiesOf = (messages) => messages.map(({ body }) => body);

test.concurrent('schedules are listed soonest first, in pages, and by key', () =>
  withSchedules(async (queue, _fallDue, broker) => {
    const deliverAt = new Date(broker.clock.now() + delayMs).toISOString();
    const { id } = await queue.send('A1', { deliverAt });
    await queue.sendBatch([
      named('n1', { delayMs: 2 * delayMs }),
      named('B1', { delayMs: MINUTE_MS }),
    ]);
    await queue.send({ key: 'A', withdraw: true, delayMs: 3 * delayMs });

    expect(bodiesOf(await queue.scheduled('limit=1'))).toEqual(['B1', 'A1', 'n1', undefined]);
    expect(await queue.scheduled('key=A&limit=1')).toMatchObject([
      { id, deliverAt },
      { withdraw: true },
    ]);
    const { cursor } = (await broker.api.get(`${queue.path}/scheduled?limit=1`)).body;
    expectError(
      await broker.api.get(`${queue.path}/scheduled?key=A&cursor=${cursor}`),
      400,
      'invalid_cursor',
    );
  }),
);

test.concurrent('a scheduleId cancels one of the messages that share an id', () =>
  withSchedules(async (queue, fallDue) => {
    await queue.sendBatch(['A1', 'B1'].map((name) => named(name, { id: 'shared', delayMs })));
    const [{ scheduleId }] = await queue.scheduled('key=A');

    expect(await queue.cancel({ scheduleIds: [scheduleId, scheduleId, 'unknown'] })).toBe(1);
    expect(await queue.cancel({ scheduleIds: [scheduleId] })).toBe(0);
    await fallDue();

    await queue.expectBodies('B1');
  }),
);

test.concurrent('a cancellation by id, by key or of all counts each message once', () =>
  withSchedules(async (queue, fallDue, broker) => {
    const other = await broker.queue();
    const topic = await broker.topic(queue, other);
    const [first] = await topic.sendBatch(
      ['n1', 'n2', 'A1', 'A2', 'B1'].map((name) => named(name, { delayMs })),
    );

    expect(await queue.cancel({ ids: [first.id, first.id, 'unknown'] })).toBe(1);
    expect(await queue.cancel({ ids: [first.id] })).toBe(0);
    expect(await queue.cancel({ key: 'A' })).toBe(2);
    expect(bodiesOf(await queue.scheduled())).toEqual(['n2', 'B1']);
    expect(await other.cancel({ all: true })).toBe(5);
    await fallDue();

    await queue.expectBodies('n2', 'B1');
    await other.expectNothing();
    expect(await queue.cancel({ all: true })).toBe(0);
  }),
);

test.concurrent('what a cancellation counts while schedules fire is not delivered', () =>
  withSchedules(async (queue, fallDue) => {
    const sent = await queue.sendBatch(times(12, (n) => named(`n${n}`, { delayMs: delayMs - n })));

    const [, ...counts] = await Promise.all([
      fallDue(),
      ...sent.map(({ id }) => queue.cancel({ ids: [id] })),
    ]);

    await queue.expectBodies(...counts.flatMap((count, n) => (count === 0 ? `n${n}` : [])));
  }),
);

test.concurrent(
  'cancelScheduled moves a reminder, forgets a key, and spares what is sent later',
  () =>
    withSchedules(async (queue, fallDue) => {
      await queue.sendBatch(['A1', 'B1', 'C1', 'D1', 'E1'].map((name) => named(name, { delayMs })));
      await queue.send('B0');

      const results = await queue.sendBatch([
        named('A2', { delayMs: delayMs / 2, cancelScheduled: true }),
        { key: 'B', withdraw: true, cancelScheduled: true },
        named('C2', { delayMs }),
        named('C3', { cancelScheduled: true }),
        named('D2', { cancelScheduled: true }),
        named('D3', { delayMs: delayMs / 2 }),
      ]);
      await queue.send('E2', { ifSequence: 0, cancelScheduled: true });
      await fallDue();

      expect(outcomesOf(results).slice(0, 2)).toEqual(['scheduled', 'withdrawn']);
      await queue.expectBodies('A2', 'C3', 'D3', 'E2');
    }),
);

test.concurrent('without cancelScheduled, a send and a withdrawal leave a schedule alone', () =>
  withSchedules(async (queue, fallDue) => {
    await queue.sendBatch(['A1', 'B1', 'C1'].map((name) => named(name, { delayMs })));
    await queue.sendBatch(['A2', { key: 'B', withdraw: true }]);
    await queue.withdraw('C');

    await fallDue();

    await queue.expectBodies('A1', 'B1', 'C1');
  }),
);

test.concurrent('of moves made side by side one reminder is left, and clocks do not matter', () =>
  withSchedules(async (queue, _fallDue, broker) => {
    const move = (name: string) => queue.send(name, { delayMs, cancelScheduled: true });
    await Promise.all(times(6, (n) => move(`A${n}`)));
    expect(await queue.scheduled()).toHaveLength(1);

    broker.clock.advance(-MINUTE_MS);
    await move('A9');

    expect(bodiesOf(await queue.scheduled())).toEqual(['A9']);
  }),
);

test.concurrent('a cancelled schedule stays cancelled when its cut-off send is finished', () => {
  const faults = new Faults();
  return withSchedules(async (queue, fallDue, broker) => {
    const cancelled: string[] = [];
    for (let calls = 0, wasCut = true; wasCut && calls < 30; calls++) {
      const cut = cutOffAfter(calls);
      const id = `id-${calls}`;
      const sender = new TestQueue(faults.through(broker.api, cut.interceptor), queue.name);
      await sender.post('messages', { id, key: id, body: id, delayMs });
      wasCut = cut.wasCut();
      if ((await queue.cancel({ ids: [id] })) === 1) cancelled.push(id);
    }
    await broker.finishTasks('watchdog');

    await fallDue();

    expect(cancelled.length).toBeGreaterThan(1);
    expect(bodiesOf(await queue.drain()).filter((body) => cancelled.includes(body))).toEqual([]);
  }, faults.options);
});

test.concurrent('forgetting a key through a topic cancels its reminder on a plain queue too', () =>
  withSchedules(async (queue, fallDue, broker) => {
    const plain = await broker.queue({ lastValue: false });
    const topic = await broker.topic(queue, plain);
    await topic.sendBatch(['A1', 'B1'].map((name) => named(name, { delayMs })));

    await topic.send({ key: 'A', withdraw: true, cancelScheduled: true });
    await topic.send({ key: 'B', withdraw: true, cancelScheduled: true, delayMs });
    await fallDue();

    await queue.expectNothing();
    await plain.expectNothing();
  }),
);

test.concurrent('a cancellation of all goes on through its pages', () =>
  withSchedules(async (queue) => {
    await queue.sendBatch(times(110, (n) => named(`n${n}`, { delayMs })));

    expect(await queue.cancel({ all: true })).toBe(110);

    expect(await queue.scheduled()).toEqual([]);
  }),
);
