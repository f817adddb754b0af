import {
  PHONE,
  SCREENS,
  button,
  expectInWindow,
  expectKeys,
  expectText,
  link,
  numbered,
  press,
  useConsole,
} from './rig';

const rig = useConsole();
const KEYS = numbered('k', 60);
const QUEUES = numbered('a-long-name-for-the-orders-of-the-region-number-', 30);
const heading = (page) => page.getByRole('heading', { level: 1 });

beforeAll(async () => {
  await rig.sendKeys('pages', KEYS);
  await Promise.all(QUEUES.map((queue) => rig.sendKeys(queue, ['a', 'b'])));
});

describe.each(SCREENS)('on a %s', (name, screen) => {
  test('reload, Back and a shared link keep the page of values', async () => {
    const page = await rig.openQueue('pages', 'values', screen);
    await expectKeys(page, KEYS.slice(0, 25));
    await press(button(page, 'Next'));
    await expectKeys(page, KEYS.slice(25, 50));
    await press(button(page, 'Next'));
    await page.reload();
    await expectKeys(page, KEYS.slice(50));

    const shared = await rig.open(page.url(), screen);
    await expectKeys(shared, KEYS.slice(50));
    await expectText(shared.getByRole('main'), 'Page 3');
    await press(button(shared, 'First'));
    await expectKeys(shared, KEYS.slice(0, 25));

    await press(button(page, 'Previous'));
    await expectKeys(page, KEYS.slice(25, 50));
    await press(link(page, 'Send'));
    await page.goBack();
    await expectKeys(page, KEYS.slice(25, 50));
    await press(button(page, 'Previous'));
    await expectKeys(page, KEYS.slice(0, 25));
  });

  test('a reload at the start address opens the same queue', async () => {
    const page = await rig.open(rig.dev.url, screen);
    await expectText(heading(page), QUEUES[0]);
    await rig.client.queues.put('0-sorts-first', {});
    await page.reload();
    await expectText(heading(page), QUEUES[0]);
    await rig.client.queues.delete('0-sorts-first');
  });

  test('every queue is listed under its whole name, and the chosen one is in sight', async () => {
    const page = await rig.openQueue('pages', '', screen);
    await expectKeys(page, KEYS.slice(0, 25));
    const asked = await page.evaluate(() => performance.getEntries().map((entry) => entry.name));
    expect(asked.filter((url) => url.endsWith(QUEUES.at(-1)))).toEqual([]);
    if (screen === PHONE) await press(button(page, 'Queues and topics'));
    const last = page.getByRole('link', { name: QUEUES.at(-1) });
    await last.scrollIntoViewIfNeeded();
    await expectText(last, `${QUEUES.at(-1)}2`);
    const label = last.getByText(QUEUES.at(-1));
    expect(await label.evaluate((text) => text.scrollWidth - text.clientWidth)).toBe(0);

    await press(last);

    await expectText(heading(page), QUEUES.at(-1));
    await expectInWindow(heading(page));
  });

  test('keys that differ only in what cannot be seen look different', async () => {
    const keys = [' a b', 'a\tb', 'a\nb', 'a  b', 'a b', 'a b ', 'a\u00a0b', 'e\u0301', '\u00e9'];
    await rig.sendKeys(`spaces-${name}`, keys);
    const page = await rig.openQueue(`spaces-${name}`, '', screen);
    await expectKeys(page, [
      'U+0020a b',
      'aU+0009b',
      'aU+000Ab',
      'aU+0020U+0020b',
      'a b',
      'a bU+0020',
      'aU+00A0b',
      'eU+0301',
      '\u00e9',
    ]);
    await press(button(page, 'Withdraw a b[U+0020]'));
    await expectText(page.getByRole('dialog'), 'Withdraw a b[U+0020]?');
  });

  test("a dead letter's key, reason and buttons are shown whole", async () => {
    const [key, reason] = [`${'k'.repeat(90)}-end`, `${'A long reason. '.repeat(15)}The end.`];
    await rig.bury(`whole-${name}`, [{ key, body: 1 }], reason);
    const page = await rig.openQueue(`whole-${name}`, 'dead-letters', screen);
    const buttons = [key, `Redrive ${key}`, `Discard ${key}`].map((each) => button(page, each));
    for (const part of [page.getByText(reason).locator('..'), ...buttons]) {
      await part.evaluate((element) => element.scrollIntoView({ block: 'center' }));
      await expectInWindow(part);
      const hidden = await part.evaluate((box) => [
        box.scrollWidth - box.clientWidth,
        box.scrollHeight - box.clientHeight,
      ]);
      expect(hidden).toEqual([0, 0]);
    }
    expect(await page.evaluate(() => document.body.scrollWidth)).toBeLessThanOrEqual(
      screen.viewport.width,
    );
  });

  test('values are searched by the start of their key, within a state', async () => {
    const queue = `search-${name}`;
    await rig.sendKeys(queue, ['eu/taken']);
    await rig.client.receive(queue);
    await rig.sendKeys(queue, ['eu/a', 'us/a']);
    const page = await rig.openQueue(queue, '', screen);
    await page.getByLabel('Key, or its start').fill('eu/');
    await press(button(page, 'Search'));
    await expectKeys(page, ['eu/a', 'eu/taken']);
    await press(link(page, 'Waiting'));
    await page.reload();
    await expectKeys(page, ['eu/a']);
  });
});
