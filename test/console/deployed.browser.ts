import { Client } from '../../lib';
import { startLocalBroker, type LocalBroker } from '../../lib/local';
import {
  button,
  expectCount,
  expectKeys,
  expectText,
  link,
  sendAndFail,
  serve,
  useBrowser,
} from './rig';

const open = useBrowser();
let broker: LocalBroker;
let client: Client;
let command: Awaited<ReturnType<typeof serve>>;

beforeAll(async () => {
  broker = await startLocalBroker();
  client = new Client({ url: broker.url });
  await client.queues.put('orders', {});
  command = await serve(['console', '--url', broker.url]);
});
afterAll(async () => {
  const exitCode = await command.stop();
  await client.close();
  await broker.close();
  expect(exitCode).toBe(0);
});

test('the printed link redrives, sends and withdraws, and survives a reload', async () => {
  await sendAndFail(client, 'orders', 'order 1+1', { deadLetter: true, reason: 'Card declined' });
  const page = await open(command.url);
  await expectText(page.locator('footer'), `Deployed broker${broker.url}`);
  expect(page.url()).not.toContain('token');

  await link(page, '1 dead letter').click();
  await expectText(page.getByRole('table'), 'Card declined');
  await button(page, 'Redrive order 1+1').click();
  await expectCount(page, '1 redriven.');
  await link(page, 'Send').click();
  await page.getByRole('textbox', { name: 'Key' }).fill('order 2');
  await page.getByLabel('Body').fill('12345678901234567890123');
  await button(page, 'Send to orders').click();
  await expectText(page.getByRole('status'), 'Queued.');
  await page.reload();
  await link(page, 'Values').click();
  await expectKeys(page, ['order 1+1', 'order 2']);
  await expectText(page.getByRole('table'), '12345678901234567890123');
  await button(page, 'Withdraw order 1+1').click();
  await button(page, 'Withdraw').click();

  await expectKeys(page, ['order 2']);
  expect(await client.values.get('orders', 'order 1+1')).toBeUndefined();
});

test('without the token the page shows nothing of a queue, until the whole link is pasted', async () => {
  const page = await open(`${new URL(command.url).origin}/#queue=orders&tab=send`);
  await expectText(page.getByRole('alert'), 'Open the whole link');
  expect(await page.locator('body').textContent()).not.toContain('lease');

  await page.evaluate((url) => void (location.href = url), command.url);

  await button(page, 'Send to orders').waitFor();
});

test('after a restart, the open page says to open the new link', async () => {
  const first = await serve(['console', '--url', broker.url]);
  const page = await open(first.url);
  await expectText(page.locator('footer'), 'Deployed broker');

  await first.stop();

  await expectText(page.getByRole('alert'), 'open the new link that it printed');
  expect(await page.locator('body').textContent()).not.toContain('still running');
});
