import fc from 'fast-check';
import { useBroker } from '../support/broker';
import { bodyOf } from '../support/http';
import { anyJson, anyText, forAll, wellFormedText } from '../support/property';

const broker = useBroker();

const scalar = fc.oneof(anyText, fc.boolean(), fc.double({ noNaN: true, noDefaultInfinity: true }));
const headers = fc.array(fc.tuple(anyText, scalar), { maxLength: 4 }).map(Object.fromEntries);
const content = fc.oneof(
  fc.record({ body: anyJson }),
  fc
    .uint8Array({ maxLength: 300 })
    .map((bytes) => ({ bodyBase64: Buffer.from(bytes).toString('base64') })),
);
const message = fc.record({ key: wellFormedText, headers, content });
const batch = fc.uniqueArray(message, { minLength: 4, maxLength: 8, selector: ({ key }) => key });

const asciiOnly = (json: string) =>
  json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const style = fc.constantFrom(
  (value) => JSON.stringify(value),
  (value) => JSON.stringify(value, null, '\t').replaceAll('\n', '\r\n'),
  (value) => asciiOnly(JSON.stringify(value, null, 1)),
);

/** Text, since `toEqual` overlooks a member named `__proto__`. */
function contents(messages) {
  const texts = messages.map(({ key, headers, body, bodyBase64 }) =>
    JSON.stringify({ key, headers, body, bodyBase64 }),
  );
  return texts.sort();
}

test.concurrent.each([
  ['a slot', {}, false],
  ['SQS', { lastValue: false }, false],
  ['a transaction', {}, true],
])('any message comes back the same through %s and a dead letter', async (_, options, isAtomic) => {
  const queue = await broker.queue(options);
  await forAll(fc.tuple(batch, style), 5, async ([given, write]) => {
    const messages = given.map(({ content, ...rest }) => ({ ...rest, ...content }));
    const addressed = messages.map((each) => ({ ...each, queue: queue.name }));
    const [path, sent] = isAtomic ? ['', addressed] : [queue.path, messages];
    bodyOf(await broker.api.post(`${path}/messages`, write({ messages: sent })));

    const received = [];
    while (received.length < messages.length) {
      received.push(await queue.take(), ...(await queue.receive()));
    }
    await queue.settle('nack', received, { deadLetter: true });

    expect(contents(received)).toEqual(contents(messages));
    expect(contents(await queue.deadLetters())).toEqual(contents(messages));
    bodyOf(await queue.post('dead-letters/discard', { all: true }));
  });
});

test.concurrent('any key can be read and withdrawn through the query', async () => {
  const queue = await broker.queue();
  await forAll(wellFormedText, 30, async (key) => {
    const { id } = await queue.send({ key });
    expect(await queue.value(key)).toMatchObject({ id, key });
    await queue.withdraw(key);
    expect((await queue.tryValue(key)).status).toBe(404);
  });
});

test.concurrent.each(['say "when"', 'C:\\', '\\","key":"', 'prix-€-😀'])(
  'the id %s comes back as that of a replaced value',
  async (id) => {
    const queue = await broker.queue();
    await queue.send({ key: 'a', id });
    expect(await queue.send({ key: 'a' })).toMatchObject({ replacedId: id });
  },
);

test.concurrent('any number comes back digit for digit', async () => {
  const queue = await broker.queue();
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,50})(\.\d{1,40})?([eE][+-]?\d{1,3})?$/, {
    size: 'max',
  });
  await forAll(number, 30, async (digits) => {
    const fields = `"headers":{"n":${digits}},"body":[${digits}]`;
    bodyOf(await queue.post('messages', `{"key":"A",${fields}}`));
    expect((await queue.tryValue('A')).text).toContain(fields);
  });
});
