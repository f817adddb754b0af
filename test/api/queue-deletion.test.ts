import { ScanCommand } from '@aws-sdk/client-dynamodb';
import type { LocalStackOptions } from '../../lib/local/stack';
import { withBroker } from '../support/broker';
import { cutOffAfter, Faults } from '../support/faults';
import { shortening } from '../support/timers';

const MOST_CALLS = 20;

test('wherever a deletion is cut off, the queue keeps its values or leaves none', async () => {
  const faults = new Faults();
  let startSweeps: () => void;
  const sweepsMayStart = new Promise<void>((resolve) => (startSweeps = resolve));
  const options: LocalStackOptions = {
    runtime: { log: () => {} },
    configureClients: (clients) => {
      faults.options.configureClients(clients);
      shortening('DelaySeconds').configureClients(clients);
    },
    wrapHandlers: (handlers) => ({
      ...faults.options.wrapHandlers(handlers),
      recover: (...args) => sweepsMayStart.then(() => handlers.recover(...args)),
    }),
  };

  await withBroker(async (broker) => {
    const [kept, deleted] = [[], []];
    try {
      for (let calls = 0, wasCut = true; wasCut && calls < MOST_CALLS; calls++) {
        const queue = await broker.queue({ retain: true });
        await queue.send({ key: queue.name });
        const cutOff = cutOffAfter(calls);
        await faults.through(broker.api, cutOff.interceptor).delete(queue.path);
        wasCut = cutOff.wasCut();
        const { status } = await broker.api.get(queue.path);
        (status === 404 ? deleted : kept).push(queue.name);
      }
    } finally {
      startSweeps();
    }
    await broker.finishTasks('schedule');

    const scan = new ScanCommand({ TableName: broker.stack.config.valuesTable });
    const { Items } = await broker.stack.clients.dynamodb.send(scan);
    expect(Items.map(({ sk }) => sk.S).sort()).toEqual(kept.sort());
    expect(Math.min(kept.length, deleted.length)).toBeGreaterThan(1);
  }, options);
});
