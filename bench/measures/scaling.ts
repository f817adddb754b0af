import assert from 'node:assert/strict';
import { Client } from '../../lib';
import { inChunks, times } from '../../lib/collections';
import { createLocalClients, destroyClients } from '../../lib/local/clients';
import { withServer } from '../support/child';
import { invokerOf, provisionBroker } from '../support/functions';
import { QUOTE, commitOf } from '../support/operations';
import { printTable, type Measure } from '../support/report';
import { inRounds, timed } from '../support/stats';

const QUEUE = 'prices';
const CYCLES = 200;

async function fill(url: string, keys: number): Promise<Client> {
  const client = new Client({ url });
  const messages = times(keys, (index) => ({ key: `waiting-${index}`, body: QUOTE }));
  for (const batch of inChunks(messages, 1000)) await client.sendBatch(QUEUE, batch);
  return client;
}

/** Sends a new key, then receives and acks the oldest, so that the depth stays as it is. */
async function cycleMs(client: Client): Promise<number> {
  const ms = await timed(async () => {
    for (let cycle = 0; cycle < CYCLES; cycle++) {
      const { outcome } = await client.send(QUEUE, QUOTE, { key: crypto.randomUUID() });
      const [message] = await client.receive(QUEUE);
      assert.deepEqual([outcome, await message?.ack()], ['queued', 'ok']);
    }
  });
  return ms / CYCLES;
}

export const depth: Measure = ({ rounds }) =>
  withServer((one) =>
    withServer(async (other) => {
      const clients = await Promise.all([fill(one.url, 10_000), fill(other.url, 100_000)]);
      const trials = { shallow: () => cycleMs(clients[0]), deep: () => cycleMs(clients[1]) };
      await inRounds(3, trials);
      const { shallow, deep } = await inRounds(2 * rounds + 1, trials);
      await Promise.all(clients.map((client) => client.close()));
      printTable(
        'A send, a receive and an ack, in milliseconds, by the keys that wait',
        ['10,000 keys', '100,000 keys', 'Ratio'],
        [[shallow, deep, deep / shallow]],
      );
    }),
  );

export const commits: Measure = ({ rounds }) =>
  withServer(async ({ endpoints }) => {
    const clients = createLocalClients(endpoints);
    const invoke = invokerOf(clients, await provisionBroker(clients, 'commits'));
    await invoke('putQueue', { queue: QUEUE });
    const commitMs = async (keys: number): Promise<number> =>
      timed(await commitOf(keys)(invoke, QUEUE, crypto.randomUUID()));
    const trials = { small: () => commitMs(100), large: () => commitMs(1000) };
    await inRounds(2, trials);
    const { small, large } = await inRounds(2 * rounds + 1, trials);
    destroyClients(clients);
    const heads = ['100 keys', '1,000 keys', 'Ratio'];
    printTable('A commit, in milliseconds', heads, [[small, large, large / small]]);
  });
