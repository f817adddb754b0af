import type { Page } from 'playwright-core';
import { HOUR_MS } from '../../lib/time';
import { freshName } from '../support/data';
import {
  PHONE,
  SCREENS,
  button,
  doubleClick,
  expectCount,
  expectInWindow,
  expectKeys,
  expectText,
  failNext,
  hasFocus,
  keyed,
  numbered,
  press,
  useConsole,
} from './rig';

const rig = useConsole();
const { deadKeys } = rig;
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
