import { freshName } from '../support/data';
import { records, run, useCommandLine } from './run';

const { local, lastq, proxy } = useCommandLine();

test.concurrent('what is sent is received digit for digit, and acked', async () => {
  const { name } = await local.queue();
  const body = '{"id":12345678901234567890}';
  await lastq(['send', name, '1', '--key', 'A']);
  const sent = await lastq(['send', name, '--key', 'A', '-H', 'a=b=c'], { input: `${body}\n` });

  const received = await lastq(['receive', name, '--json']);

  expect(sent.stdout).toMatch(/^replaced \S+\n$/);
  expect(received.stdout).toContain(`"body":${body}`);
  expect(records(received)).toMatchObject([{ key: 'A', headers: { a: 'b=c' }, replacedCount: 1 }]);
  expect((await lastq(['value', name, 'A'])).code).toBe(3);
  expect((await lastq(['receive', name, '--wait-ms', '0'])).code).toBe(3);
});

test.concurrent('a body is JSON unless it is said to be text or bytes', async () => {
  const { name } = await local.queue();
  const input = Buffer.from([0xff, 0x00]);
  expect((await lastq(['send', name, 'hello'])).stderr).toMatch(/not JSON.*--text/);
  expect((await lastq(['send', name, '--text'], { input })).stderr).toMatch(/UTF-8.*--bytes/);

  await lastq(['send', name, 'hello', '--text', '--key', 'A']);
  await lastq(['send', name, '--bytes', '--key', 'B'], { input });

  const values = records(await lastq(['values', name, '--json']));
  expect(values).toMatchObject([{ body: 'hello' }, { bodyBase64: '/wA=' }]);
});

test.concurrent('a closed output leaves the unwritten message in the queue', async () => {
  const queue = await local.queue({ strictOrder: true });
  await queue.sendEach(['A1', 'B1']);
  const onOutput = (text: string) => {
    if (text.includes('"B1"')) throw Object.assign(new Error('closed'), { code: 'EPIPE' });
  };

  const result = await lastq(['receive', queue.name, '--follow'], { onOutput });

  expect(result).toEqual({ code: 141, stdout: expect.stringContaining('"A1"'), stderr: '' });
  expect(await local.client.receive(queue.name, { max: 10, waitMs: 5000 })).toMatchObject([
    { body: 'B1', attempt: 1 },
  ]);
});

test.concurrent('--follow takes later messages, and acks the one in hand at Ctrl-C', async () => {
  const queue = await local.queue();
  await queue.sendEach(['A1']);
  const interruption = new AbortController();
  const onOutput = (text: string) =>
    text.includes('"A1"') ? void queue.sendEach(['B1']) : interruption.abort();

  const args = ['receive', queue.name, '--follow', '--json'];
  const result = await lastq(args, { onOutput, signal: interruption.signal });

  expect([result.code, ...records(result).map(({ body }) => body)]).toEqual([0, 'A1', 'B1']);
  expect((await lastq(['values', queue.name])).stderr).toBe(`${queue.name} has no values.\n`);
});

test.concurrent('--idle-sleep-ms follows the queue, and cannot go with a wait', async () => {
  const queue = await local.queue();
  await queue.sendEach(['A1', 'B1']);
  const args = ['receive', queue.name, '--idle-sleep-ms', '10000', '--json'];
  const interruption = new AbortController();
  const onOutput = (text: string) => void (text.includes('"B1"') && interruption.abort());

  const result = await lastq(args, { onOutput, signal: interruption.signal });

  expect([result.code, ...records(result).map(({ body }) => body)]).toEqual([0, 'A1', 'B1']);
  expect((await lastq([...args, '--wait-ms', '0'])).stderr).toContain('cannot be used with');
});

test.concurrent('no output lets a key, a body or a reason drive the terminal', async () => {
  const { name } = await local.queue();
  const text = '\x1b[2J\x9b\u202e\r';
  await local.client.send(name, text, { key: text });

  const json = await lastq(['values', name, '--json']);
  const outputs = [
    json,
    await lastq(['values', name]),
    await lastq(['value', name, text]),
    await lastq(['receive', name, '--dead-letter', text]),
    await lastq(['dead-letters', name]),
    await lastq(['withdraw', name, text]),
  ];

  expect(records(json)).toMatchObject([{ key: text, body: text }]);
  for (const { stdout, stderr } of outputs) {
    expect(stdout + stderr).toMatch(/^[ -~\n]*\\u001b\[2J\\u009b\\u202e[ -~\n]*$/);
  }
});

test.concurrent('an operator finds a stuck key, and redrives or discards it', async () => {
  const queue = await local.queue();
  const { name } = queue;
  await queue.sendEach(['A1']);
  const [stuck] = await local.client.receive(name, { waitMs: 5000 });
  await stuck.nack({ reason: 'no price', delayMs: 60_000 });
  await queue.sendEach(['B1', 'C1']);
  await lastq(['receive', name, '--max', '2', '--dead-letter', 'bad row']);

  const { stdout } = await lastq(['values', name, '--state', 'retrying']);
  expect(stdout).toMatch(/^KEY {2}STATE {5}ATTEMPT.*\nA {4}retrying {2}1 .* no price +"A1"\n$/);
  const letters = records(await lastq(['dead-letters', name, '--json']));
  const { deadLetterId } = letters.find(({ key }) => key === 'B');
  expect(await lastq(['redrive', name, deadLetterId, 'nope'])).toEqual({
    code: 3,
    stdout: '2 dead letters: 1 redriven, 1 not_found.\n',
    stderr: `Not among the dead letters of ${name}: nope.\n`,
  });
  const discarded = await lastq(['discard', name, '--all', '--yes']);
  await lastq(['withdraw', name, 'A', '--yes']);

  expect(discarded.stdout).toBe('1 dead letter: 1 discarded.\n');
  expect(records(await lastq(['values', name, '--json']))).toMatchObject([{ body: 'B1' }]);
});

test.concurrent('the counts of SQS are labelled, beside the true counts of keys', async () => {
  const queue = await local.queue({ prioritized: true });
  await queue.sendBatch(['A1', 'B1', 'C1']);
  for (const key of ['A', 'B']) await queue.withdraw(key);

  const { stdout } = await lastq(['queues', queue.name]);

  expect(stdout).toMatch(/^waiting +3 \(visible in SQS: approximate, with outdated pointers\)$/m);
  expect(stdout).toMatch(/^waitingByBand +0 high, 3 normal, 0 low \(visible in SQS\)$/m);
  expect(stdout).toMatch(/^keys +1 waiting, 0 in flight, 0 retrying, 0 retained$/m);
  expect(records(await lastq(['queues', queue.name, '--json']))).toMatchObject([
    { waiting: 3, inFlight: 0, keys: { waiting: 1, complete: true } },
  ]);
  expect((await lastq(['queues'])).stdout).toMatch(/^QUEUE +KIND +SQS VISIBLE +SQS IN FLIGHT/);
});

test.concurrent('a dead letter that a redrive would drop is marked', async () => {
  const queue = await local.queue();
  await queue.sendEach(['A1', 'B1']);
  for (let taken = 0; taken < 2; taken++)
    await queue.nack(await queue.take(), { deadLetter: true });
  await queue.send('A2');

  const { stdout } = await lastq(['dead-letters', queue.name]);

  expect(stdout).toMatch(/SUPERSEDED.*\n.* rejected +yes .*"A1"\n.* rejected +no .*"B1"\n$/);
  const letters = records(await lastq(['dead-letters', queue.name, '--json']));
  expect(letters.map(({ superseded }) => superseded)).toEqual([true, undefined]);
});

test.concurrent('a purge tells of the messages that one in flight hides', async () => {
  const queue = await local.queue({ strictOrder: true, leaseMs: 600_000 });
  await queue.sendBatch(['n1', 'n2', 'n3']);
  await queue.take();

  const { stdout } = await lastq(['purge', queue.name, '--yes']);

  expect(stdout).toContain('Dropped 0 messages. About 3 messages left');
});

test.concurrent('a queue is defined, changed, listed, purged and deleted', async () => {
  const name = freshName();
  await lastq(['define-queue', name, 'retain=true', 'maxAttempts=3', 'lastValueKey=7']);
  await lastq(['define-queue', name, 'maxAttempts=null']);
  await lastq(['send', name, '1', '-H', '7=A']);

  expect(records(await lastq(['queues', name, '--json']))).toMatchObject([
    { retain: true, maxAttempts: 10, lastValueKey: '7' },
  ]);
  expect((await lastq(['queues'])).stdout).toMatch(new RegExp(`${name} +last-value +1 +0 +-\n`));
  expect((await lastq(['define-queue', name, 'retian=true'])).stderr).toContain('retain');
  const purged = await lastq(['purge', name], { isTTY: true, input: 'y\n' });
  expect(purged.stdout).toBe('Dropped 1 message.\n');
  await lastq(['delete-queue', name, '--yes']);
  expect((await lastq(['queues'])).stdout).not.toContain(name);
});

test.concurrent.each([
  [['purge', 'prices']],
  [['delete-queue', 'prices']],
  [['withdraw', 'prices', 'A']],
  [['discard', 'prices', '--all']],
  [['cancel', 'prices', '--key', 'A']],
  [['delete-topic', 'quotes']],
])('%j does nothing without a yes from a terminal', async (words) => {
  const watcher = await proxy();
  const args = [...words, '--url', watcher.url];
  const piped = await run(args, { input: 'y\n' });
  const declined = await run(args, { input: '\n', isTTY: true });

  expect(piped).toMatchObject({ code: 2, stderr: expect.stringContaining('add --yes') });
  expect(declined).toMatchObject({ code: 1, stderr: expect.stringContaining(watcher.url) });
  expect(watcher.seen).toEqual([]);
});

test.concurrent.each([
  [['send', 'prices'], /no body/],
  [['send', 'prices', '1', '--key-field', 'a'], /needs --file/],
  [['send', 'prices', '--file', 'a.csv', '--key', 'A'], /cannot be used with/],
  [['receive', 'prices', '--max', '1.5'], /whole number/],
  [['send', 'prices', '1', '--key', 'A', '--withdraw'], /takes no body/],
  [['send', 'prices', '1', '--body-file', 'a.json'], /either a body or --body-file/],
  [['send', 'prices', '1', '--if-sequence', '0', '--delay-ms', '5'], /cannot be used with/],
  [['send', 'prices', '--file', 'a.csv', '--withdraw'], /--key-field/],
  [['cancel', 'prices', 'id', '--all'], /one of these/],
  [['redrive', 'prices'], /--all/],
  [['recieve'], /Did you mean receive/],
])('%j is wrong usage', async (args, error) => {
  expect(await lastq(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(error) });
});

test.concurrent.each([
  ['lose-request', 4, /^No broker answers at \S+ \(\w+\); start one with "lastq dev"[^\n]*\n$/],
  [{ status: 403, body: { message: 'Forbidden' } }, 5, /^The broker refused access/],
  [{ status: 404, body: {} }, 4, /does not answer like a lastq broker/],
] as const)('--follow, met with %j, says what to do', async (fault, code, error) => {
  const broken = await proxy();
  broken.spoil(/./, fault, 10);
  const result = await run(['receive', 'prices', '--follow', '--url', broken.url]);
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(error) });
});
