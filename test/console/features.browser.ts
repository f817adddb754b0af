import { json } from 'node:stream/consumers';
import { DAY_MS } from '../../lib/time';
import { all } from '../client/iterables';
import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import {
  PHONE,
  SCREENS,
  button,
  expectCount,
  expectKeys,
  expectText,
  link,
  press,
  serve,
  useConsole,
} from './rig';

const rig = useConsole();

describe.each(SCREENS)('on a %s', (_, screen) => {
  let queue: string;
  beforeEach(() => {
    queue = freshName();
  });
  const open = (tab = '') => rig.openQueue(queue, tab, screen);

  test('scheduled messages are listed, searched and cancelled', async () => {
    const keys = ['one', 'gone', 'twice', 'twice', 'kept'];
    const messages = keys.map((key, index) => ({
      key,
      id: 'shared',
      delayMs: (index + 2) * DAY_MS,
    }));
    await rig.client.sendBatch(queue, messages);
    const page = await open('scheduled');
    await expectKeys(page, keys);
    await expectText(page.getByRole('table'), 'in 1 d 23 h');

    await press(button(page, 'Cancel one'));
    await press(button(page, 'Cancel it'));
    await expectCount(page, '1 cancelled.');
    await press(button(page, 'Cancel gone'));
    await rig.client.scheduled.cancel(queue, { key: 'gone' });
    await press(button(page, 'Cancel it'));
    await expectText(page.getByRole('alert'), '0 cancelled. 1 had fallen due, or been cancelled.');
    await press(page.getByRole('alert').getByRole('button'));

    await page.getByLabel('Exact key').fill('twice');
    await press(button(page, 'Search'));
    await press(button(page, 'Cancel all'));
    await expectText(page.getByRole('dialog'), '2 scheduled messages.');
    await press(button(page, 'Cancel them'));
    await expectCount(page, '2 cancelled.');
    expect(await all(rig.client.scheduled.list(queue))).toMatchObject([{ key: 'kept' }]);
  });

  test('a queue is paused and resumed', async () => {
    await rig.sendKeys(queue, ['a']);
    const page = await open();
    await press(button(page, `Pause ${queue}`));
    await press(button(page, 'Pause'));
    await expectText(page.getByRole('status'), 'Paused.');
    await expectText(page.locator('header'), 'Paused');
    expect(await rig.drain(queue)).toEqual([]);

    await press(button(page, `Resume ${queue}`));
    await press(button(page, 'Resume'));
    await expectText(page.getByRole('status'), 'Resumed.');
    await eventually(async () => expect(await rig.drain(queue)).toEqual([1]));
  });

  test('a prioritized queue shows its depth by priority', async () => {
    await rig.client.queues.put(queue, { prioritized: true });
    const messages = [9, 4, 4, 0, 1, 2].map((priority) => ({ body: 1, priority }));
    await rig.client.sendBatch(queue, messages);
    const page = await open();
    const bands = 'Priority 5–91Priority 42Priority 0–33';
    await expectText(page.getByRole('region', { name: 'In SQS' }), bands);
  });

  test('a large body is described, and downloaded', async () => {
    const body = 'x'.repeat(299_998);
    await rig.client.send(queue, body, { key: 'report' });
    const page = await open();
    await expectText(page.getByRole('table'), 'A large body of 300,000 bytes');
    await press(button(page, 'report'));
    await expectText(page.getByRole('dialog'), '300,000 bytes of application/json');
    expect(await button(page, 'Edit and send').count()).toBe(0);

    const download = page.waitForEvent('download');
    await press(link(page, 'Download the body'));
    expect(await json(await (await download).createReadStream())).toBe(body);
  });

  test('a topic shows its subscriptions, which lead to their queues', async () => {
    const [topic, other] = [freshName(), freshName()];
    await Promise.all([queue, other].map((name) => rig.client.queues.put(name, {})));
    const picky = { queue, filter: { region: ['eu'] }, selector: "kind <> '<b>'" };
    await rig.client.topics.put(topic, { subscriptions: [picky, { queue: other }] });
    const page = await open();
    if (screen === PHONE) await press(button(page, 'Queues and topics'));
    await press(link(page, topic));

    const table = page.getByRole('table');
    await expectText(table, `${queue}Filter: {"region":["eu"]}Selector: kind <> '<b>'`);
    await expectText(table, `${other}Every message`);
    await press(table.getByRole('link', { name: other }));
    await expectText(page.getByRole('heading', { level: 1 }), other);
  });
});

test('the values of a watched queue change without waiting for a poll', async () => {
  await rig.client.queues.put('live', { watch: true });
  await rig.client.send('live', 'first', { key: 'a' });
  const command = await serve(['console', '--url', rig.dev.url]);
  try {
    // The waits between polls never end, so only the watch can bring a change.
    const script = `
      const later = setTimeout;
      window.setTimeout = (run, ms) => (ms >= 2000 ? 0 : later(run, ms));
    `;
    const page = await rig.open(command.url, undefined, (blank) => blank.addInitScript(script));
    await press(page.getByRole('link', { name: 'live' }));
    await expectText(page.getByRole('table'), '"first"');

    for (const body of ['second', 'third']) {
      await rig.client.send('live', body, { key: 'a' });
      await expectText(page.getByRole('table'), `"${body}"`);
    }
  } finally {
    await command.stop();
  }
});
