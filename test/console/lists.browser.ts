import type { Page } from 'playwright-core';
import { HOUR_MS } from '../../lib/time';
import { all } from '../client/iterables';
import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import {
  PHONE,
  SCREENS,
  button,
  doubleClick,
  expectInWindow,
  expectKeys,
  expectText,
  expectCount,
} from './rig';
import {
  failNext,
  hasFocus,
  holdBack,
  link,
  loseNextAnswer,
  numbered,
  press,
  useConsole,
} from './rig';

const rig = useConsole();
const keyed = (keys: string[]) => keys.map((key) => ({ key, body: key }));
const deadKeys = async (queue: string) =>
  (await all(rig.client.deadLetters.list(queue))).map(({ key }) => key);
const firstKey = (page: Page) => page.getByRole('rowheader').first().textContent();

describe.each(SCREENS)('on a %s', (_, screen) => {
  let queue: string;
  beforeEach(() => {
    queue = freshName();
  });
  const open = (tab: string) => rig.openQueue(queue, tab, screen);

  test.each([200, 800])('a double click on Redrive, %d ms apart, redrives one', async (gapMs) => {
    await rig.bury(queue, keyed(['a', 'b', 'c']));
    const page = await open('dead-letters');
    const [first, ...others] = await deadKeys(queue);
    const redrive = button(page, `Redrive ${first}`);
    await redrive.click({ trial: true });
    const before = await redrive.boundingBox();

    await doubleClick(redrive, gapMs);

    await expectCount(page, '1 redriven.');
    await expectKeys(page, others);
    await expectInWindow(page.getByRole('status'));
    expect(await redrive.boundingBox()).toEqual(before);
    expect(await hasFocus(redrive)).toBe(true);
    expect(await deadKeys(queue)).toEqual(others);

    await press(button(page, 'Update list'));
    await redrive.waitFor({ state: 'detached' });
  });

  test.each([200, 600])(
    'a second click, %d ms later, misses what a dialog covered',
    async (gapMs) => {
      await rig.bury(queue, keyed(numbered('k', 12)));
      const page = await open('dead-letters');
      await press(button(page, `Discard ${await firstKey(page)}`));
      const confirm = button(page, 'Discard');
      // Whatever the layout, a Redrive button lies under the dialog's own.
      await page
        .getByRole('button', { name: /^Redrive k/ })
        .last()
        .evaluate(
          (element, { x, y }) => {
            Object.assign(element.style, { position: 'fixed', left: `${x}px`, top: `${y}px` });
          },
          await confirm.boundingBox(),
        );

      await doubleClick(confirm, gapMs);

      await expectCount(page, '1 discarded.');
      expect(await deadKeys(queue)).toHaveLength(11);
    },
  );

  test('Next stays under the pointer, and keeps the focus, also on a short last page', async () => {
    const keys = numbered('k', 27);
    await rig.sendKeys(queue, keys);
    const page = await open('values');
    await expectKeys(page, keys.slice(0, 25));
    const next = button(page, 'Next');
    await next.evaluate((element) => element.scrollIntoView({ block: 'center' }));
    const before = await next.boundingBox();

    await doubleClick(next, 800);

    await expectKeys(page, keys.slice(25));
    expect(await next.boundingBox()).toEqual(before);
    expect(await hasFocus(next)).toBe(true);
    expect(await page.getByRole('dialog').count()).toBe(0);
  });

  test('no button moves when keys come, go or fail, or the queue is paused', async () => {
    await rig.sendKeys(queue, ['c', 'd', 'e']);
    const page = await open('values');
    const withdraw = button(page, 'Withdraw e');
    await withdraw.hover();
    const before = await withdraw.boundingBox();

    await failNext(rig.client, queue, { reason: 'A long reason. '.repeat(30), delayMs: HOUR_MS });
    await failNext(rig.client, queue, { deadLetter: true });
    await rig.client.send(queue, 'long '.repeat(100), { key: 'e' });
    await rig.sendKeys(queue, ['a']);
    await rig.client.queues.pause(queue);

    for (const text of ['1 key retrying', 'Paused', 'A long reason', 'Left the list', 'long']) {
      await expectText(page.getByRole('main'), text);
    }
    await button(page, 'a').waitFor();
    expect(await withdraw.boundingBox()).toEqual(before);
  });

  test.each([
    ['acked', {}, () => rig.drain(queue)],
    ['acked and retained', { retain: true }, () => rig.drain(queue)],
    ['dead-lettered', {}, () => failNext(rig.client, queue, { deadLetter: true })],
    ['replaced', {}, () => rig.sendKeys(queue, ['ACME'])],
  ])('Withdraw does nothing to a value that was %s meanwhile', async (_fate, options, change) => {
    await rig.client.queues.put(queue, options);
    await rig.sendKeys(queue, ['ACME']);
    const page = await open('values');
    await press(button(page, 'Withdraw ACME'));
    await change();
    const left = await rig.client.values.get(queue, 'ACME');

    await press(button(page, 'Withdraw'));

    await expectText(page.getByRole('alert'), 'Nothing was withdrawn');
    await expectInWindow(page.getByRole('alert'));
    expect(await rig.client.values.get(queue, 'ACME')).toEqual(left);
  });

  test('a key that keeps changing can be withdrawn whatever its value', async () => {
    await rig.sendKeys(queue, ['ACME']);
    const page = await open('values');
    await press(button(page, 'Withdraw ACME'));
    await page.getByLabel('Even if the key has a newer value').check();
    await rig.sendKeys(queue, ['ACME']);
    await rig.client.receive(queue);
    await press(button(page, 'Withdraw'));
    await expectText(page.getByRole('status'), 'Withdrawn, but a consumer had it already');
    expect(await rig.client.values.get(queue, 'ACME')).toBeUndefined();
  });

  test('Redrive all shows its progress on any tab, and names the keys that it drops', async () => {
    await rig.bury(queue, keyed(numbered('k', 60)));
    await rig.sendKeys(queue, ['k103', 'k157']);
    const page = await open('dead-letters');
    const letThrough = await holdBack(page, '**/redrive', 1);
    await press(button(page, 'Redrive all'));
    await expectText(page.getByRole('dialog'), '60 dead letters.');
    await expectText(page.getByRole('dialog'), '2 will be dropped for good.');
    await press(button(page, 'Redrive'));

    await expectText(page.getByRole('status'), '10 to go.');
    await press(link(page, 'Values'));
    letThrough();

    await expectText(page.getByRole('status'), '58 redriven');
    const named = await page.getByRole('status').getByRole('listitem').allTextContents();
    expect(named.sort()).toEqual(
      ['k103', 'k157'].map((key) => `${key}: dropped, because the key has changed since`),
    );
    await expectInWindow(page.getByRole('status'));
    await press(button(page, 'Dismiss'));
    await eventually(async () => expect(await page.getByRole('status').textContent()).toBe(''));
  });

  test('Discard all gives the count, and spares what died after it counted', async () => {
    await rig.bury(queue, keyed(numbered('k', 30)));
    const page = await open('dead-letters');
    await press(button(page, 'Discard all'));
    await expectText(page.getByRole('dialog'), '30 dead letters.');
    await rig.bury(queue, keyed(['later']));

    await press(button(page, 'Discard'));

    await expectCount(page, '30 discarded.');
    expect(await deadKeys(queue)).toEqual(['later']);
  });

  test('Redrive asks first if it would drop the letter', async () => {
    await rig.bury(queue, keyed(['old']));
    await rig.sendKeys(queue, ['old']);
    const page = await open('dead-letters');
    await press(button(page, 'Redrive old'));
    await expectText(page.getByRole('dialog'), 'drops it for good');
    expect(await deadKeys(queue)).toEqual(['old']);
  });

  test('Redrive spares a letter whose key has changed since the list was read', async () => {
    await rig.bury(queue, keyed(['old']));
    const page = await open('dead-letters');
    await expectKeys(page, ['old']);
    await holdBack(page, /dead-letters\?limit/);
    await rig.sendKeys(queue, ['old']);
    await press(button(page, 'Redrive old'));
    await expectText(page.getByRole('alert'), 'Not redriven: its key has just changed.');
    expect(await deadKeys(queue)).toEqual(['old']);
  });

  test('Redrive all names what it may have dropped when an answer is lost', async () => {
    await rig.bury(queue, keyed(['fine', 'old']));
    await rig.sendKeys(queue, ['old']);
    const page = await open('dead-letters');
    await loseNextAnswer(page, 'redrive');
    await press(button(page, 'Redrive all'));
    await press(button(page, 'Redrive'));
    await expectText(page.getByRole('alert'), 'old: may have been dropped');
  });

  test('a long job can be stopped, and the page asks before it is left', async () => {
    await rig.bury(queue, keyed(numbered('k', 55)));
    const page = await open('dead-letters');
    const release = await holdBack(page, '**/discard');
    await press(button(page, 'Discard all'));
    await press(button(page, 'Discard'));
    const question = page.waitForEvent('dialog');
    await page.evaluate(() => void setTimeout(() => location.reload()));
    await (await question).dismiss();

    await press(button(page, 'Stop'));
    release();

    await expectText(page.getByRole('alert'), '50 discarded; 5 to go. Stopped.');
    expect(await deadKeys(queue)).toHaveLength(5);
  });

  test('while a slow action runs it is not repeated, and another of its name can start', async () => {
    await rig.client.queues.put(queue, { lastValue: false });
    for (const body of [1, 2]) await rig.bury(queue, [{ key: 'acct', body }]);
    const page = await open('dead-letters');
    await expectKeys(page, ['acct', 'acct']);
    let requests = 0;
    page.on('request', (request) => request.url().endsWith('/redrive') && requests++);
    const release = await holdBack(page, '**/redrive');
    for (const index of [0, 0, 1]) await button(page, 'Redrive acct').nth(index).press('Enter');
    release();

    await expectKeys(page, []);
    expect(requests).toBe(2);
  });

  test('the newest result is in the window, however many notices are kept', async () => {
    const keys = numbered('k', 6);
    await rig.bury(queue, keyed(keys));
    await rig.sendKeys(queue, keys);
    const page = await open('dead-letters');
    for (const key of keys) {
      await button(page, `Redrive ${key}`).press('Enter');
      await button(page, 'Redrive').press('Enter');
      const result = page.getByText(`${key}: dropped`);
      await result.waitFor();
      await expectInWindow(result);
    }
  });

  test('the focus stays in the list if a row goes while its dialog is open', async () => {
    await rig.sendKeys(queue, ['a', 'b']);
    const page = await open('values');
    await press(button(page, 'Withdraw a'));
    await rig.client.values.withdraw(queue, 'a');
    await expectText(page.locator('tbody'), 'Left the list');
    await press(button(page, 'Cancel'));
    await page.mouse.move(0, 0);
    if (screen === PHONE) await button(page, 'Update list').evaluate((each) => each.click());

    await button(page, 'Withdraw a').waitFor({ state: 'detached' });
    expect(await hasFocus(page.getByRole('region', { name: 'Values' }))).toBe(true);
  });

  test('a list that turns over under the pointer goes on showing what is there', async () => {
    await rig.sendKeys(queue, numbered('a', 20));
    const page = await open('values');
    await button(page, 'a100').hover();
    for (const prefix of ['b', 'c', 'd']) {
      await rig.drain(queue);
      await rig.sendKeys(queue, numbered(prefix, 20));
      await expectKeys(page, numbered(prefix, 20));
    }
    expect(await page.getByRole('rowheader').count()).toBeLessThan(46);
  });
});
