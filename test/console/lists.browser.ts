import type { Page } from 'playwright-core';
import { HOUR_MS } from '../../lib/time';
import { all } from '../client/iterables';
import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import { SCREENS, button, doubleClick, expectInWindow, expectKeys, expectText } from './rig';
import { failNext, hasFocus, link, numbered, press, useConsole } from './rig';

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

    await expectText(page.getByRole('status'), '1 redriven.');
    await expectKeys(page, others);
    await expectInWindow(page.getByRole('status'));
    expect(await redrive.boundingBox()).toEqual(before);
    expect(await hasFocus(redrive)).toBe(true);
    expect(await deadKeys(queue)).toEqual(others);

    await press(button(page, 'Update list'));
    await redrive.waitFor({ state: 'detached' });
  });

  test('the second click of a double click does not reach what a dialog covered', async () => {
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

    await doubleClick(confirm, 200);

    await expectText(page.getByRole('status'), '1 discarded.');
    expect(await deadKeys(queue)).toHaveLength(11);
  });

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
    let calls = 0;
    let letThrough: () => void;
    const gate = new Promise<void>((resolve) => (letThrough = resolve));
    await page.route('**/redrive', async (route) => {
      if (++calls === 2) await gate;
      await route.continue();
    });
    await press(button(page, 'Redrive all'));
    await expectText(page.getByRole('dialog'), '60 dead letters.');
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

    await expectText(page.getByRole('status'), '30 discarded.');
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
});
