import { JsonText, type Client } from '../../lib';
import { HOUR_MS } from '../../lib/time';
import { eventually, sleep } from '../support/wait';
import {
  button,
  expectCount,
  expectKeys,
  expectText,
  failNext,
  hasFocus,
  link,
  press,
  sendAndFail,
  serve,
  tabTo,
  useConsole,
} from './rig';

const MARKUP = '<img src=x onerror=alert(1)></td><script>alert(2)</script>&amp;#?=+%';
const LONG_NUMBERS = '{"id":12345678901234567890123,"rate":1.10000000000000000001,"price":1.50}';

const rig = useConsole();
const { open, openQueue, sendKeys } = rig;
let client: Client;
beforeAll(() => {
  ({ client } = rig);
});

const textAt = async (path: string) => (await fetch(`${rig.dev.url}/v1/queues/${path}`)).text();

test('an empty broker offers a first send, and the page says when the broker has gone', async () => {
  const empty = await serve(['dev', '--memory', '--port', '0']);
  try {
    const page = await open(empty.url);
    await expectText(page.getByRole('main'), `curl ${empty.url}/v1/queues/prices/messages`);
    await button(page, 'Send to prices').click();
    await expectKeys(page, ['ACME']);

    await empty.stop();

    await expectText(page.getByRole('main').getByRole('alert').first(), 'Is lastq still running?');
  } finally {
    await empty.stop();
  }
});

test('the counts and the chart follow the queue', async () => {
  await sendKeys('depth', ['a', 'b']);
  const page = await openQueue('depth');
  const depth = page.getByRole('region', { name: 'In SQS' });
  await expectText(depth, 'Visible2In flight or held back0');

  await client.receive('depth', { leaseMs: HOUR_MS });
  await sendKeys('depth', ['c', 'd', 'e']);

  await expectText(depth, 'Visible4In flight or held back1');
  const line = await depth.locator('.waiting polyline').getAttribute('points');
  expect(line).toMatch(/^[\d.]+,50 .*100\.00,0$/);
});

test('a stuck key is found from the top of the page, and mended with a new value', async () => {
  await client.queues.put('stuck', { lastValueKey: 'symbol' });
  await client.send('stuck', { price: -1 }, { headers: { symbol: 'ACME' } });
  await failNext(client, 'stuck', { reason: 'The price is negative', delayMs: HOUR_MS });
  await sendKeys('stuck', ['AAA', 'ZZZ']);
  const page = await openQueue('stuck');

  await link(page, '1 key retrying').click();
  await expectKeys(page, ['ACME']);
  await expectText(page.getByRole('table'), 'attempt 1 of 10, next in 59 min');
  await expectText(page.getByRole('table'), 'The price is negative');
  await button(page, 'ACME').click();
  await button(page, 'Edit and send').click();
  await eventually(async () => expect(await hasFocus(page.getByLabel('Body'))).toBe(true));
  await page.getByLabel('Body').fill('{"price": 7}');
  await button(page, 'Send to stuck').click();

  await link(page, '1 key retrying').waitFor({ state: 'detached' });
  expect(await client.values.get('stuck', 'ACME')).toMatchObject({
    state: 'waiting',
    body: { price: 7 },
    headers: { symbol: 'ACME' },
  });
});

test('markup in keys, bodies, headers and reasons is shown as text', async () => {
  const [key, reason] = [`key ${MARKUP}`, `reason ${MARKUP}`];
  for (const how of [{ deadLetter: true }, { delayMs: HOUR_MS }]) {
    await client.send('markup', `body ${MARKUP}`, { key, headers: { note: `header ${MARKUP}` } });
    await failNext(client, 'markup', { reason, ...how });
  }
  const page = await openQueue('markup');

  for (const tab of ['Dead letters', 'Values']) {
    await link(page, tab).click();
    const list = page.getByRole('region', { name: tab });
    for (const text of [key, `body ${MARKUP}`, reason]) await expectText(list, text);
    await button(page, key).click();
    for (const text of [key, `body ${MARKUP}`, `header ${MARKUP}`, reason]) {
      await expectText(page.getByRole('dialog'), text);
    }
    expect(await page.locator('main img, main script').count()).toBe(0);
    await button(page, 'Close').click();
  }
});

test('a key is looked up and withdrawn, whatever its characters', async () => {
  await sendKeys('lookup', [MARKUP, 'AC\u200bME\u202e']);
  const page = await openQueue('lookup');
  await expectKeys(page, [MARKUP, 'ACU+200BMEU+202E']);

  await page.getByLabel('Key, or its start').fill(MARKUP);
  await button(page, 'Search').click();
  await expectKeys(page, [MARKUP]);
  await button(page, `Withdraw ${MARKUP}`).click();
  await button(page, 'Withdraw').click();
  await page.mouse.move(0, 0);

  await expectText(
    page.getByRole('region', { name: 'Values' }),
    `starts with ${MARKUP} has a value`,
  );
  expect(await client.values.get('lookup', MARKUP)).toBeUndefined();
});

test('long numbers are shown and sent digit for digit', async () => {
  const version = 9223372036854775807n;
  await client.send('exact', new JsonText(LONG_NUMBERS), { key: 'first', version });
  const page = await openQueue('exact');
  await expectText(page.getByRole('table'), LONG_NUMBERS);
  await button(page, 'first').click();
  await expectText(page.getByRole('dialog'), `Version${version}`);
  await expectText(page.getByRole('dialog'), '"rate": 1.10000000000000000001,\n');

  await button(page, 'Edit and send').click();
  await page.getByRole('textbox', { name: 'Key' }).fill('copy');
  await button(page, 'Send to exact').click();

  await expectText(page.getByRole('status'), 'Queued.');
  expect(await textAt('exact/value?key=copy')).toContain(LONG_NUMBERS);
});

test('a send that is refused says why, and keeps what was typed', async () => {
  await client.queues.put('refusing', { requireKey: true });
  const page = await openQueue('refusing', 'send');

  await page.getByLabel('Body').fill('1, "key": "smuggled"');
  await button(page, 'Send to refusing').click();
  await expectText(page.getByRole('form'), 'This is not JSON');
  await page.getByLabel('Body').fill('[1]');
  await press(button(page, 'Send to refusing'));

  await expectText(page.getByRole('alert'), 'the queue "refusing" requires a key');
  expect(await page.getByLabel('Body').inputValue()).toBe('[1]');
  expect(await client.queues.get('refusing')).toMatchObject({ waiting: 0 });
});

test('dead letters are redriven and discarded, one by one and all at once', async () => {
  for (const key of ['back', 'gone', 'old', 'rest']) {
    await sendAndFail(client, 'dead', key, { deadLetter: true, reason: 'No such account' });
  }
  await client.send('dead', 'newer', { key: 'old' });
  const page = await openQueue('dead');
  await link(page, '4 dead letters').click();
  await expectText(page.getByRole('table'), 'No such account');

  await press(button(page, 'Discard all'));
  await press(button(page, 'Cancel'));
  await press(button(page, 'Redrive back'));
  await expectCount(page, '1 redriven.');
  await press(button(page, 'Discard gone'));
  await press(button(page, 'Discard'));
  await expectCount(page, '1 discarded.');
  await press(button(page, 'Redrive all'));
  await press(button(page, 'Redrive'));
  await expectText(page.getByRole('status'), '1 dropped, because the key has changed since');

  await page.mouse.move(0, 0);
  await page.getByText('There are no dead letters.').waitFor();
  await link(page, 'Values').click();
  await expectKeys(page, ['back', 'old', 'rest']);
  expect(await client.values.get('dead', 'old')).toMatchObject({ body: 'newer' });
});

test('a plain queue opens on its dead letters, and has no values', async () => {
  await client.queues.put('plain', { lastValue: false });
  const page = await openQueue('plain');
  await page.getByText('There are no dead letters.').waitFor();
  expect(await link(page, 'Values').count()).toBe(0);
});

test('the keyboard alone finds a queue, redrives, sends and opens a value', async () => {
  await sendAndFail(client, 'typing', 'dead', { deadLetter: true });
  const page = await open(rig.dev.url);
  const choose = async (target) => {
    await tabTo(target);
    await page.keyboard.press('Enter');
  };
  await tabTo(page.getByLabel('Find a queue'));
  await page.keyboard.type('typing\n');
  await expectText(page.getByRole('heading', { level: 1 }), 'typing');

  await choose(link(page, 'Dead letters'));
  await choose(button(page, 'Redrive dead'));
  await expectCount(page, '1 redriven.');
  await choose(link(page, 'Send'));
  await tabTo(page.getByRole('textbox', { name: 'Key' }));
  await page.keyboard.type('typed');
  await page.keyboard.press('Tab');
  await page.keyboard.type('42');
  await page.keyboard.press('Control+Enter');
  await expectText(page.getByRole('status'), 'Queued.');
  await choose(link(page, 'Values'));
  await expectKeys(page, ['dead', 'typed']);
  await choose(button(page, 'typed'));
  await expectText(page.getByRole('dialog'), 'Body42');
  await page.keyboard.press('Escape');

  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await hasFocus(button(page, 'typed'))).toBe(true);
});

test('polling leaves the focus, and what is being typed, where they are', async () => {
  await sendKeys('focus', ['m', 'n']);
  const page = await openQueue('focus');
  await page.getByLabel('Key, or its start').fill('half');
  await sendKeys('focus', ['a']);
  await expectKeys(page, ['a', 'm', 'n']);
  await page.keyboard.type('way');
  expect(await page.getByLabel('Key, or its start').inputValue()).toBe('halfway');

  await tabTo(button(page, 'm'));
  await sendKeys('focus', ['b', 'c']);
  await client.values.withdraw('focus', 'm');
  await expectKeys(page, ['a', 'n', 'b', 'c']);
  expect(await hasFocus(button(page, 'm'))).toBe(true);

  await page.getByLabel('Key, or its start').focus();
  await expectKeys(page, ['a', 'b', 'c', 'n']);
  await button(page, 'm').waitFor({ state: 'detached' });
});

test('a hidden tab asks for nothing, and catches up when it is shown', async () => {
  await sendKeys('hidden', ['a']);
  const page = await openQueue('hidden');
  await expectKeys(page, ['a']);
  // A headless page is always visible. Calls are counted in the page, so none is counted late.
  await page.evaluate(`
    Object.defineProperty(document, 'hidden', { value: true, writable: true });
    document.dispatchEvent(new Event('visibilitychange'));
    window.calls = 0;
    window.fetch = new Proxy(fetch, { apply: (call, _, args) => (calls++, call(...args)) });
  `);

  await sendKeys('hidden', ['b']);
  await sleep(5000);
  expect(await page.evaluate('calls')).toBe(0);

  await page.evaluate(`
    document.hidden = false;
    document.dispatchEvent(new Event('visibilitychange'));
  `);
  await expectKeys(page, ['a', 'b']);
  expect(await page.evaluate('calls')).toBeGreaterThan(0);
});
