/** Runs each recipe by its page's commands. test/activemq/recipe.jms.ts runs the one that needs Java. */
import { Client } from '../../lib';
import { startLocalBroker } from '../../lib/local';
import { all } from '../client/iterables';
import { Proxy } from '../client/proxy';
import { tokensOf } from '../docs/markdown';
import { eventually } from '../support/wait';
import { asShown, blocksOf, commandsOf, run, start } from './recipes';

test.each(['search-index', 'device-state', 'reminders', 'outbox', 'transform'])(
  '%s prints what its page shows',
  async (recipe) => {
    const [command] = commandsOf(recipe);
    const [shown] = blocksOf(recipe, 'text');
    expect(await run(command)).toMatch(asShown(shown));
  },
);

test('the tests of the testing recipe pass', async () => {
  const [command] = commandsOf('testing');
  const output = await run(command.replace('--test', '--test --test-reporter=tap'));
  expect(output).toMatch(/^# pass 3\n# fail 0$/m);
  expect(output.match(/The handler failed/g)).toHaveLength(3);
});

test('the price board ends as its page shows, outlasts lost answers, and exits on Ctrl-C', async () => {
  const [define, watch, feed] = commandsOf('price-board');
  const [shown] = blocksOf('price-board', 'text');
  const broker = await startLocalBroker();
  const proxy = await new Proxy(broker.url).start();
  const client = new Client({ url: broker.url });
  await run(define, { LASTQ_URL: broker.url });
  await client.send('board', { price: 5 }, { key: 'eu/GLOBEX', version: 0 });

  const board = start(watch, { LASTQ_URL: proxy.url });
  const tables = () => board.stdout.match(/┌[^┘]*┘/g) ?? [];
  try {
    await eventually(() => expect(tables()).toEqual([expect.stringMatching(/GLOBEX' │ 5 /)]));
    proxy.spoil(/watch/, 'lose-reply', 2);
    await run(feed, { LASTQ_URL: broker.url });
    await eventually(() => expect(tables().at(-1)).toBe(shown));
    expect(await client.values.get('board', 'eu/GLOBEX')).toBeUndefined();

    await client.send('board', { price: 1 }, { key: 'eu/\x1b[2J' });
    await eventually(() => expect(tables().at(-1)).toMatch(/'eu\/\\x1B\[2J'.*\n.*ACME' +│ 103 /));
    expect(board.stdout).not.toContain('INITECH');
  } finally {
    board.child.kill('SIGINT');
    await board.ended;
    proxy.close();
    await broker.close();
  }
  expect(await board.ended).toEqual([0, null]);
  expect(board.stderr).toBe('');
});

test("the runbook's command for a deep group waits while a consumer holds the group", async () => {
  const { text } = tokensOf('docs/runbook.md').find(
    ({ type, text }) => type === 'code' && text.includes('--dead-letter'),
  );
  const command = `npx ${text.replace(/--max \d+/, '--max 2').replace(/ > .*/, '')}`;
  const broker = await startLocalBroker();
  const proxy = await new Proxy(broker.url).start();
  const client = new Client({ url: broker.url });
  for (const body of [1, 2, 3, 4]) await client.send('orders', body, { group: 'deep' });
  const [held] = await client.receive('orders', { leaseMs: 600_000 });

  const moving = start(command, { LASTQ_URL: proxy.url });
  try {
    // A second receive shows that the command has outlasted an empty one.
    await eventually(() => expect(proxy.requests(/receive/).length).toBeGreaterThan(1));
    await held.ack();
    expect(await moving.ended).toEqual([0, null]);
    expect(await all(client.deadLetters.list('orders'))).toMatchObject([{ body: 2 }, { body: 3 }]);
  } finally {
    moving.child.kill('SIGKILL');
    await moving.ended;
    proxy.close();
    await broker.close();
  }
});
