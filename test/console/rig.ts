import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { Client, type NackOptions } from '../../lib';
import { all } from '../client/iterables';
import { drain } from '../support/drain';
import { PATIENCE_MS, eventually, sleep } from '../support/wait';
import { launchChromium } from './chromium';

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
export const SCREENS = Object.entries({ desktop: DESKTOP, phone: PHONE });

/** Runs a command that serves, and gives the first address that it prints. */
export async function serve(args: string[], env = {}) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'lib/cli/main.ts', ...args], {
    cwd: join(__dirname, '../..'),
    env: { ...process.env, LASTQ_TOKEN: '', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exit = once(child, 'close');
  const [greeting] = await Promise.race([once(child.stdout, 'data'), exit]);
  return {
    url: /http:\/\/127\.0\.0\.1:\S+/.exec(String(greeting))[0],
    signal: (name: NodeJS.Signals) => child.kill(name),
    stop: async () => {
      child.kill('SIGINT');
      return (await exit)[0];
    },
  };
}

/** Gives a way to open pages. A test fails if one throws, breaks its policy or loads from afar. */
export function useBrowser() {
  jest.setTimeout(4 * PATIENCE_MS);
  let browser: Browser;
  let faults: string[] = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    const found = faults;
    faults = [];
    expect(found).toEqual([]);
  });

  return async (url: string, screen: object = DESKTOP, prepare?: (page: Page) => Promise<void>) => {
    const page = await (await browser.newContext(screen)).newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
    });
    await prepare?.(page);
    await page.goto(url);
    return page;
  };
}

/** Runs `lastq dev` for the tests of a file, and opens its console. */
export function useConsole() {
  const open = useBrowser();
  const rig = {
    open,
    dev: undefined as Awaited<ReturnType<typeof serve>>,
    client: undefined as Client,
    openQueue: (queue: string, tab = '', screen?: object) =>
      open(`${rig.dev.url}/#queue=${queue}&tab=${tab}`, screen),
    sendKeys: (queue: string, keys: string[]) =>
      rig.client.sendBatch(
        queue,
        keys.map((key) => ({ key, body: 1 })),
      ),
    /** Makes a dead letter of each message, in a queue in which nothing else waits. */
    bury: async (queue: string, messages: object[], reason = 'No such account') => {
      await rig.client.sendBatch(queue, messages);
      for (let left = messages.length; left > 0;) {
        const taken = await rig.client.receive(queue, { max: 10, waitMs: 1000 });
        await Promise.all(taken.map((message) => message.nack({ deadLetter: true, reason })));
        left -= taken.length;
      }
    },
    drain: (queue: string) => drain(rig.client, queue),
    deadKeys: async (queue: string) =>
      (await all(rig.client.deadLetters.list(queue))).map(({ key }) => key),
  };
  beforeAll(async () => {
    rig.dev = await serve(['dev', '--memory', '--port', '0']);
    rig.client = new Client({ url: rig.dev.url });
  });
  afterAll(async () => {
    await rig.client.close();
    await rig.dev.stop();
  });
  return rig;
}

export const keyed = (keys: string[]) => keys.map((key) => ({ key, body: key }));

export const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${100 + index}`);

/** Longer than a double click, so that a second click on one button counts. */
const BETWEEN_CLICKS_MS = 550;

/** Clicks as a person does: at a point of the screen, and not right after the last click. */
export async function press(target: Locator) {
  await clickAt(target.page(), await aimAt(target));
}

/** Clicks twice at one point, whatever is there by the second click. */
export async function doubleClick(target: Locator, gapMs: number) {
  const point = await aimAt(target);
  await Promise.all([clickAt(target.page(), point), sleep(gapMs)]);
  await clickAt(target.page(), point);
}

async function aimAt(target: Locator) {
  // A trial scrolls to the target, and waits until it is enabled and nothing covers it.
  await target.click({ trial: true });
  await sleep(BETWEEN_CLICKS_MS);
  const { x, y, width, height } = await target.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

function clickAt(page: Page, { x, y }) {
  const isPhone = page.viewportSize().width === PHONE.viewport.width;
  return isPhone ? page.touchscreen.tap(x, y) : page.mouse.click(x, y);
}

export async function expectInWindow(locator: Locator) {
  const { x, y, width, height } = await locator.boundingBox();
  const window = locator.page().viewportSize();
  expect(Math.min(x, y, window.width - x - width, window.height - y - height)).toBeGreaterThan(-1);
}

/** Sends a value to a queue in which nothing else waits, and has a consumer fail on it. */
export async function sendAndFail(client: Client, queue: string, key: string, how: NackOptions) {
  await client.send(queue, { price: 1 }, { key });
  await failNext(client, queue, how);
}

export async function failNext(client: Client, queue: string, how: NackOptions) {
  await eventually(async () => {
    const [message] = await client.receive(queue);
    expect(await message.nack(how)).toBe('ok');
  });
}

export function expectText(locator: Locator, text: string) {
  return eventually(async () => expect(await locator.textContent()).toContain(text));
}

/** The text must not be the end of a longer number, as "1 redriven" is of "11 redriven". */
export function expectCount(page: Page, text: string) {
  return eventually(async () => {
    const lines = await page.getByRole('status').locator('div > bdi').allTextContents();
    expect(lines).toContain(text);
  });
}

/** Holds back the page's requests to a path, until the function that it gives is called. */
export async function holdBack(page: Page, path: string | RegExp, skip = 0) {
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  let calls = 0;
  await page.route(path, async (route) => {
    if (++calls > skip) await released;
    await route.continue();
  });
  return release;
}

/** The next such request reaches the broker, and its answer does not reach the page. */
export function loseNextAnswer(page: Page, path: string) {
  return page.route(`**/${path}`, (route) => route.fetch().then(() => route.abort()), { times: 1 });
}

/** Leaves out the rows that only keep a place. */
export function expectKeys(page: Page, keys: string[]) {
  return eventually(async () => {
    const names = page.locator('tr:not([data-gone=true])').getByRole('rowheader');
    expect(await names.allTextContents()).toEqual(keys);
  });
}

export function button(page: Page | Locator, name: string) {
  return page.getByRole('button', { name, exact: true });
}

export function link(page: Page, name: string) {
  return page.getByRole('link', { name, exact: true });
}

export function hasFocus(locator: Locator) {
  return locator.evaluate((element) => element === document.activeElement);
}

export async function tabTo(locator: Locator) {
  for (let presses = 0; presses < 60; presses++) {
    if (await hasFocus(locator)) return;
    await locator.page().keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${locator}.`);
}
