import { Client } from '../../lib';
import { times } from '../../lib/collections';
import { withServer } from '../support/child';
import { QUOTE } from '../support/operations';
import { printTable, type Measure } from '../support/report';
import { percentile, timed } from '../support/stats';

const ADDED_MS = 5;
const WARM_UP = 30;

export const latency: Measure = ({ rounds }) =>
  withServer(async ({ url }) => {
    const client = new Client({ url });
    const key = (): string => crypto.randomUUID();
    const steps = {
      'replace a waiting value': () => client.send('hot', QUOTE, { key: 'ACME' }),
      'first value of a key': () => client.send('cold', QUOTE, { key: key() }),
      'receive and ack it': async () => {
        const [message] = await client.receive('cold');
        if ((await message?.ack()) !== 'ok') throw new Error('The value did not arrive.');
      },
      'keyless send': () => client.send('keyless', QUOTE),
      'send with an idempotency key': () =>
        client.send('once', QUOTE, { key: key(), idempotencyKey: key() }),
      'transaction of 10 keys, from begin to commit': () =>
        client.transaction((tx) =>
          Promise.all(times(10, () => tx.send('staged', QUOTE, { key: key() }))),
        ),
    };
    const series = Object.entries(steps).map(([name, step]) => ({
      name,
      step,
      ms: [] as number[],
    }));
    for (let repeat = 0; repeat < WARM_UP + 40 * rounds; repeat++) {
      for (const { step, ms } of series) ms.push(await timed(step));
    }
    await client.close();
    printTable(
      `Milliseconds with ${ADDED_MS} ms added to each AWS call, as a stand-in for the network`,
      ['Operation', 'Median', '99th percentile'],
      series.map(({ name, ms }) => [
        name,
        ...[0.5, 0.99].map((at) => percentile(ms.slice(WARM_UP), at)),
      ]),
    );
  }, ADDED_MS);
