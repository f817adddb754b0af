import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import {
  SCREENS,
  button,
  expectCount,
  expectInWindow,
  expectKeys,
  expectText,
  failNext,
  holdBack,
  keyed,
  link,
  loseNextAnswer,
  numbered,
  press,
  useConsole,
} from './rig';

const rig = useConsole();
const { deadKeys } = rig;

describe.each(SCREENS)('on a %s', (_, screen) => {
  let queue: string;
  beforeEach(() => {
    queue = freshName();
  });
  const open = (tab: string) => rig.openQueue(queue, tab, screen);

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
});
