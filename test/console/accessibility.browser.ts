import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { DAY_MS, HOUR_MS } from '../../lib/time';
import {
  PHONE,
  SCREENS,
  button,
  expectText,
  link,
  press,
  sendAndFail,
  serve,
  useConsole,
} from './rig';

const rig = useConsole();

async function violationsOn(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = (await page.evaluate('axe.run()')) as axe.AxeResults;
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

const looks = SCREENS.flatMap(([name, screen]) =>
  ['light', 'dark'].map((colorScheme) => [name, colorScheme, screen] as const),
);

test.each(looks)('axe finds nothing on a %s, in %s colours', async (name, colorScheme, screen) => {
  const queue = `${name}-${colorScheme}`;
  await rig.client.queues.put(queue, { prioritized: true, retain: true });
  await rig.client.topics.put(`${queue}-topic`, { subscriptions: [{ queue }] });
  await rig.bury(queue, [{ key: 'dead' }, { key: 'old' }]);
  await sendAndFail(rig.client, queue, 'stuck', { reason: 'Broken', delayMs: HOUR_MS });
  await rig.sendKeys(queue, ['old', ' spaced']);
  await rig.client.send(queue, 1, { key: 'later', delayMs: DAY_MS });
  const page = await rig.openQueue(queue, 'values', { ...screen, colorScheme });
  const found: string[] = [];
  const check = async (text: string) => {
    await expectText(page.locator('body'), text);
    found.push(...(await violationsOn(page)));
  };

  await check('Broken');
  await press(button(page, 'stuck'));
  await check('Sequence');
  await press(button(page, 'Edit and send'));
  await page.getByLabel('Body').fill('{');
  await press(button(page, `Send to ${queue}`));
  await check('This is not JSON');
  await press(link(page, 'Values'));
  await press(button(page, 'Withdraw old'));
  await check('dropped for good');
  await rig.sendKeys(queue, ['old']);
  await press(button(page, 'Withdraw'));
  await check('Nothing was withdrawn');
  await press(link(page, 'Scheduled'));
  await check('later');
  await press(link(page, 'Dead letters'));
  await press(button(page, 'Redrive all'));
  await check('2 dead letters.');
  await press(button(page, 'Redrive'));
  await check('old: dropped');
  if (screen === PHONE) await press(button(page, 'Queues and topics'));
  await check('Topics');
  await press(link(page, `${queue}-topic`));
  await check('Every message');

  expect([...new Set(found)]).toEqual([]);
});

test('axe finds nothing on the first page of an empty broker, until a label is taken', async () => {
  const empty = await serve(['dev', '--memory', '--port', '0']);
  try {
    const page = await rig.open(empty.url);
    await expectText(page.getByRole('main'), 'No queues yet');
    expect(await violationsOn(page)).toEqual([]);

    await page.locator('label[for=body]').evaluate((label) => label.remove());
    expect(await violationsOn(page)).toContainEqual(expect.stringMatching(/^label: <textarea/));
  } finally {
    await empty.stop();
  }
});
