import type { Page } from 'playwright-core';
import { all } from '../client/iterables';
import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import {
  SCREENS,
  button,
  doubleClick,
  expectCount,
  expectKeys,
  expectText,
  holdBack,
  link,
  loseNextAnswer,
  press,
  useConsole,
} from './rig';

const rig = useConsole();
const keyField = (page: Page) => page.getByRole('textbox', { name: 'Key' });
const lettersOf = (queue: string) => all(rig.client.deadLetters.list(queue));

describe.each(SCREENS)('on a %s', (_, screen) => {
  let queue: string;
  beforeEach(async () => {
    queue = freshName();
    await rig.client.queues.put(queue, {});
  });
  const open = (tab: string) => rig.openQueue(queue, tab, screen);
  const sendButton = (page: Page) => page.getByRole('form').getByRole('button', { name: /^Send/ });
  const edit = async (page: Page, name: string, body: string) => {
    await press(button(page, name));
    await press(button(page, 'Edit and send'));
    await page.getByLabel('Body').fill(body);
  };

  test.each([200, 800])('a double click on Send, %d ms apart, sends once', async (gapMs) => {
    const page = await open('send');
    await page.getByLabel('Body').fill('1');
    await doubleClick(sendButton(page), gapMs);
    await expectText(page.getByRole('status'), 'Queued.');
    expect(await rig.drain(queue)).toEqual([1]);

    await press(button(page, 'Prepare a copy'));
    await press(sendButton(page));
    await expectText(page.getByRole('form'), 'This has been sent.');
    expect(await rig.drain(queue)).toEqual([1]);
  });

  test.each(['', 'ACME'])('a send with the key %j is safe to try again', async (key) => {
    const page = await open('send');
    await keyField(page).fill(key);
    await page.getByLabel('Body').fill('1');
    await loseNextAnswer(page, 'messages');
    await press(sendButton(page));
    await expectText(page.getByRole('alert'), 'It may have taken effect');

    await press(sendButton(page));

    await expectText(page.getByRole('form'), 'This has been sent.');
    expect(await page.getByRole('alert').textContent()).toBe('');
    expect(await rig.client.receive(queue, { max: 10 })).toMatchObject([{ replacedCount: 0 }]);
  });

  test('Enter sends nothing, and a value is replaced only once it has been shown', async () => {
    await rig.client.send(queue, { price: 101 }, { key: 'ACME' });
    const page = await open('send');
    await keyField(page).fill('ACME');
    await keyField(page).press('Enter');
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), '{"price":101}');

    await rig.client.send(queue, { price: 102 }, { key: 'ACME' });
    await press(button(page, 'Replace'));
    await expectText(page.getByRole('alert'), "Not sent: the key's value has changed");
    expect(await rig.client.values.get(queue, 'ACME')).toMatchObject({ body: { price: 102 } });

    await page.getByLabel('Body').fill('7');
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), '{"price":102}');
    await rig.client.send(queue, { price: 103 }, { key: 'ACME' });
    await page.getByLabel('Even if the key has a newer value').check();
    await press(button(page, 'Replace'));
    await expectText(page.getByRole('status'), 'Replaced');
    expect(await rig.drain(queue)).toEqual([7]);
  });

  test('after a lost answer and a reload, only the same message goes without a question', async () => {
    const page = await open('send');
    await page.getByLabel('Body').fill('[1, 2]');
    await loseNextAnswer(page, 'messages');
    await press(sendButton(page));
    await expectText(page.getByRole('alert'), 'It may have taken effect');
    await page.reload();

    await page.getByLabel('Body').fill('[1, 3]');
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'Your last send got no answer');
    await press(button(page, 'Cancel'));
    await page.getByLabel('Body').fill('[1,2]\n');
    await page.keyboard.press('Control+Enter');

    await expectText(page.getByRole('status'), 'no copy was made');
    expect(await rig.drain(queue)).toEqual([[1, 2]]);
  });

  test('what is agreed to is what was checked, whatever is typed meanwhile', async () => {
    await rig.sendKeys(queue, ['A', 'B']);
    const page = await open('send');
    const release = await holdBack(page, /\/value\?/);
    await keyField(page).fill('A');
    await page.getByLabel('Body').fill('2');
    await page.keyboard.press('Control+Enter');
    await keyField(page).fill('B');
    release();
    await expectText(page.getByRole('dialog'), 'Replace the value of A?');
    await page.getByLabel('Even if the key has a newer value').check();
    await press(button(page, 'Replace'));

    await expectText(page.getByRole('status'), 'Replaced');
    expect(await rig.drain(queue)).toEqual([2, 1]);
  });

  test('a mend that was left in the form does not discard its letter unawares', async () => {
    await rig.bury(queue, [{ key: 'order-1', body: 1 }]);
    const page = await open('dead-letters');
    await edit(page, 'order-1', '2');
    await expectText(page.getByRole('form'), 'Mending the dead letter order-1');
    await keyField(page).fill('ping');
    await press(button(page, 'Send, and discard the letter'));
    await expectText(page.getByRole('dialog'), 'This discards the dead letter order-1');
    await press(button(page, 'Cancel'));

    await press(button(page, 'Start afresh'));
    await page.getByLabel('Body').fill('3');
    await page.keyboard.press('Control+Enter');
    await expectText(page.getByRole('status'), 'Queued.');
    expect(await lettersOf(queue)).toMatchObject([{ key: 'order-1' }]);
  });

  test('a letter that is mended from two pages is delivered once', async () => {
    await rig.bury(queue, [{ id: 'bad', body: 'wrong' }]);
    const [first, second] = [await open('dead-letters'), await open('dead-letters')];
    await edit(first, 'bad', '"right"');
    await loseNextAnswer(first, 'messages');
    await press(sendButton(first));
    await expectText(first.getByRole('alert'), 'It may have taken effect');

    await edit(second, 'bad', '"right"');
    await press(sendButton(second));
    await expectText(second.getByRole('status'), 'no copy was made. The dead letter is discarded.');
    await first.getByLabel('Body').press('Control+Enter');
    await expectText(first.getByRole('dialog'), 'redriven or discarded after you opened it');
    expect(await rig.drain(queue)).toEqual(['right']);
  });

  test('a key that comes from a header is checked too', async () => {
    await rig.client.queues.put(queue, { lastValueKey: 'symbol' });
    await rig.client.send(queue, 101, { key: 'ACME' });
    const page = await open('send');
    await page.getByLabel('Headers').fill('{"symbol": "ACME"}');
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'Replace the value of ACME?');
  });

  test('mending a dead letter warns of a newer value, even one that was consumed', async () => {
    await rig.bury(queue, [{ key: 'ACME', body: 'six', version: 6 }]);
    await rig.client.send(queue, 'seven', { key: 'ACME', version: 7 });
    const page = await open('dead-letters');
    await expectText(page.getByRole('table'), 'key has changed');
    await edit(page, 'ACME', '"mended"');

    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'newer value than the one that you edited');
    await expectText(page.getByRole('dialog'), '"seven"waiting, version 7');
    await press(button(page, 'Cancel'));
    expect(await rig.drain(queue)).toEqual(['seven']);

    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'had a newer value, or was withdrawn');
    expect(await rig.drain(queue)).toEqual([]);
  });

  test('mending a value warns if a consumer has acked it meanwhile', async () => {
    await rig.sendKeys(queue, ['ACME']);
    const page = await open('values');
    await edit(page, 'ACME', '2');
    await rig.drain(queue);
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'has been acked');
  });

  test('a mended dead letter with no key is not delivered unmended as well', async () => {
    await rig.bury(queue, [{ id: 'bad', body: 'wrong', priority: 8 }]);
    await rig.bury(queue, [{ id: 'other', body: 'other' }]);
    const page = await open('dead-letters');
    await edit(page, 'bad', '"right"');
    await page.route('**/discard', (route) => route.abort(), { times: 1 });
    await press(sendButton(page));
    await expectText(page.getByRole('alert'), 'Queued. The dead letter is not discarded yet.');
    await press(sendButton(page));
    await expectText(page.getByRole('status'), 'The dead letter is discarded.');

    await press(link(page, 'Dead letters'));
    await expectKeys(page, ['other']);
    await press(button(page, 'Redrive all'));
    await press(button(page, 'Redrive'));
    await expectCount(page, '1 redriven.');
    expect(await rig.client.receive(queue, { max: 10 })).toMatchObject([
      { body: 'right', priority: 8 },
      { body: 'other' },
    ]);
  });

  test('mending a dead letter warns if someone has redriven it meanwhile', async () => {
    await rig.bury(queue, [{ id: 'bad', body: 'wrong' }]);
    const page = await open('dead-letters');
    await edit(page, 'bad', '"right"');
    await rig.client.deadLetters.redrive(queue, 'all');
    await press(sendButton(page));
    await expectText(page.getByRole('dialog'), 'redriven or discarded after you opened it');
    expect(await rig.drain(queue)).toEqual(['wrong']);
  });

  test.each([
    ['text', Buffer.from('größe=1'), 'größe=1', 'größe=2', Buffer.from('größe=2')],
    ['not text', Buffer.from([0, 255]), 'AP8=', 'AP4=\n', Buffer.from([0, 254])],
    ['text with CR', Buffer.from('a\r\n'), 'YQ0K', 'Yg0K', Buffer.from('b\r\n')],
  ])('bytes that are %s are edited and sent as bytes', async (_kind, body, shown, typed, sent) => {
    await rig.bury(queue, [{ key: 'blob', body }]);
    const page = await open('dead-letters');
    await press(button(page, 'blob'));
    await press(button(page, 'Edit and send'));
    expect(await page.getByLabel('Body').inputValue()).toBe(shown);
    await page.getByLabel('Body').fill(typed);
    await press(sendButton(page));

    await eventually(async () => expect(await lettersOf(queue)).toEqual([]));
    expect((await rig.drain(queue)).map((bytes) => Buffer.from(bytes))).toEqual([sent]);
  });

  test('text that is not JSON is explained, and can be sent as text', async () => {
    const page = await open('send');
    await page.getByLabel('Body').fill('hello there');
    await press(sendButton(page));
    await expectText(page.getByRole('form'), 'This is not JSON. Check its quotes');
    expect(await page.locator('main').textContent()).not.toContain('Unexpected');

    await page.getByLabel('Format').selectOption('Text');
    expect(await page.locator('main').textContent()).not.toContain('This is not JSON');
    await press(sendButton(page));
    await expectText(page.getByRole('status'), 'Queued.');
    expect(await rig.drain(queue)).toEqual(['hello there']);
  });
});
