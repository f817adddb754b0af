import { Client } from '../../lib';
import { HOUR_MS } from '../../lib/time';
import { freshName } from '../support/data';
import { eventually } from '../support/wait';
import {
  SCREENS,
  button,
  expectInWindow,
  expectKeys,
  expectText,
  failNext,
  holdBack,
  press,
  serve,
  useConsole,
} from './rig';

const rig = useConsole();

describe.each(SCREENS)('on a %s', (_, screen) => {
  test('withdrawn and expired values, and replaced retries, leave the count of keys', async () => {
    const queue = freshName();
    await rig.sendKeys(queue, ['retried']);
    await failNext(rig.client, queue, { delayMs: HOUR_MS });
    await rig.sendKeys(queue, ['a', 'b']);
    await rig.client.send(queue, 1, { key: 'brief', ttlMs: 1 });
    const page = await rig.openQueue(queue, 'values', screen);
    const keys = page.getByRole('region', { name: 'Keys' });
    await expectText(keys, 'Waiting2In flight0Retrying1');

    await rig.sendKeys(queue, ['retried']);
    await expectText(keys, 'Waiting3In flight0Retrying0');
    for (const key of ['a', 'b', 'retried']) await rig.client.values.withdraw(queue, key);

    await expectText(keys, 'Waiting0In flight0Retrying0');
    await expectKeys(page, []);
    await expectText(
      page.getByRole('region', { name: 'In SQS' }),
      'withdrawn, expired or replaced',
    );
  });

  test('a broker that is suspended is reported, and the page goes on when it is back', async () => {
    const dev = await serve(['dev', '--memory', '--port', '0']);
    const client = new Client({ url: dev.url });
    try {
      await client.send('frozen', 1, { key: 'a' });
      const page = await rig.open(dev.url, screen, (blank) => blank.clock.install());
      await expectKeys(page, ['a']);

      dev.signal('SIGSTOP');
      await expectText(page.getByRole('alert'), 'this page may be out of date');
      await expectInWindow(page.getByRole('alert'));
      await page.clock.fastForward('01:00');
      dev.signal('SIGCONT');
      await eventually(async () => expect(await page.getByRole('alert').textContent()).toBe(''));

      // From here the page's time stands still, but for the usual wait between two polls.
      await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1000);
      await client.send('frozen', 1, { key: 'b' });
      await page.clock.runFor(4500);
      await expectKeys(page, ['a', 'b']);
    } finally {
      dev.signal('SIGCONT');
      await client.close();
      await dev.stop();
    }
  });

  test('an error in reading goes when reading works again', async () => {
    const queue = freshName();
    const page = await rig.openQueue(queue, '', screen);
    await expectText(page.getByRole('alert'), queue);
    await rig.sendKeys(queue, ['a']);
    await expectKeys(page, ['a']);
    await eventually(async () => expect(await page.getByRole('alert').textContent()).toBe(''));
  });

  test('the details give the priority and the sequence', async () => {
    const queue = freshName();
    await rig.client.send(queue, 1, { key: 'a', priority: 7 });
    const { sequence } = await rig.client.values.get(queue, 'a');
    const page = await rig.openQueue(queue, 'values', screen);
    await press(button(page, 'a'));
    await expectText(page.getByRole('dialog'), `Priority7Sequence${sequence}`);
  });
});

test('the chart says how far back it goes, to the second', async () => {
  await rig.sendKeys('chart', ['a']);
  const start = Date.now();
  const url = `${rig.dev.url}/#queue=chart`;
  const page = await rig.open(url, undefined, (blank) => blank.clock.setFixedTime(start));
  const chart = page.getByRole('region', { name: 'In SQS' }).getByRole('img');
  await expectText(chart, '30 s ago');

  await page.clock.setFixedTime(start + 110_000);

  await expectText(chart, '1 min 50 s ago');
});

test('one slow answer does not make the page rest, and several make it rest for 10 s at most', async () => {
  await rig.sendKeys('slow', ['a']);
  const url = `${rig.dev.url}/#queue=slow`;
  const page = await rig.open(url, undefined, (blank) => blank.clock.install());
  await expectKeys(page, ['a']);
  // The page's time moves only here: by 20 s during each slow answer, and by the rest after it.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1000);
  const keys = ['a'];
  const isList = /\/values\?/;

  for (const restMs of [2100, 2100, 10_100]) {
    const release = await holdBack(page, isList);
    const asked = page.waitForRequest(isList);
    await page.clock.runFor(restMs);
    await asked;
    await page.clock.runFor(20_000);
    await expectText(page.getByRole('alert'), 'this page may be out of date');
    keys.push(`k${keys.length}`);
    await rig.sendKeys('slow', keys.slice(-1));
    release();
    await expectKeys(page, keys);
  }
});
