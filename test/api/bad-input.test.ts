import { useBroker } from '../support/broker';
import { freshName } from '../support/data';
import { Faults, noteWrites } from '../support/faults';
import { bodyOf, expectError } from '../support/http';

const faults = new Faults();
const broker = useBroker(faults.options);

beforeAll(async () => {
  bodyOf(await broker.api.put('/queues/prices'), 201);
  bodyOf(await broker.api.put('/queues/plain', { lastValue: false }), 201);
});

const SEND = 'POST /queues/prices/messages';
const INSTANT = '2099-01-01T00:00:00Z';

async function expectRefusedUnstored(route: string, body: unknown, code: string, mention: string) {
  const [method, path] = route.split(' ');
  const { interceptor, writes } = noteWrites();

  const answer = await faults.through(broker.api, interceptor).request(method, path, body);

  expectError(answer, 400, code, mention);
  expect(writes).toEqual([]);
}

test.each([
  [SEND, undefined, 'body is missing'],
  [SEND, [], 'it must be an object'],
  [SEND, 'null', 'it must be an object'],
  [SEND, { messages: [] }, 'messages has 0 elements'],
  [SEND, { messages: [{ body: 1 }, 'text'] }, 'messages[1] is "text"'],
  [SEND, { messages: [{ body: 1 }, { body: 2, priority: -1 }] }, 'messages[1].priority is -1'],
  [SEND, { key: '' }, 'key is empty'],
  [SEND, { key: true }, 'key is true'],
  [SEND, { key: '\ud800' }, 'surrogate'],
  [SEND, { key: 'A', group: 'g' }, 'group cannot go with a key'],
  [SEND, { body: 1, bodyBase64: 'AA==' }, 'body cannot go with bodyBase64'],
  [SEND, { bodyBase64: 'not base64!' }, 'bodyBase64 is not valid'],
  [SEND, { body: 1, headers: [] }, 'headers is an array'],
  [SEND, { body: 1, headers: { tags: ['a'] } }, 'headers["tags"] is an array'],
  [SEND, { body: 1, id: 'a\u001b[2J' }, 'id is "a\\u001b[2J"'],
  [SEND, { body: 1, ttlMs: '5000' }, 'ttlMs is "5000"'],
  [SEND, { body: 1, delayMs: 1.5 }, 'delayMs is 1.5'],
  [SEND, { body: 1, ttlMs: 1, expiresAt: INSTANT }, 'ttlMs cannot go with expiresAt'],
  [SEND, { body: 1, delayMs: 1, deliverAt: INSTANT }, 'delayMs cannot go with deliverAt'],
  [SEND, { body: 1, expiresAt: '2099-01-01T00:00:00' }, 'with its zone'],
  [SEND, { body: 1, expiresAt: '2099-01-01' }, 'expiresAt is "2099-01-01"'],
  [SEND, { body: 1, expiresAt: '2099-02-30T00:00:00Z' }, 'expiresAt is "2099-02-30'],
  [SEND, { body: 1, delayMs: 5000, expiresAt: '2020-01-01T00:00:00Z' }, 'before it is due'],
  [SEND, { body: 1, version: 1 }, 'version needs a key'],
  [SEND, { key: 'A', version: -1 }, 'version is "-1"'],
  [SEND, { key: 'A', version: 1.5 }, 'version is "1.5"'],
  [SEND, { key: 'A', version: `1${'0'.repeat(64)}` }, 'up to 64 digits'],
  [SEND, { withdraw: true }, 'withdraw needs a key'],
  [SEND, { key: 'A', withdraw: true, body: 1 }, 'body cannot go with withdraw'],
  [SEND, { key: 'A', withdraw: true, ttlMs: 1 }, 'ttlMs cannot go with withdraw'],
  [SEND, { body: 1, cancelScheduled: true }, 'cancelScheduled needs a key'],
  [SEND, { body: 1, ifSequence: 0 }, 'ifSequence needs a key'],
  [SEND, { key: 'A', ifSequence: -1 }, 'ifSequence is -1'],
  [SEND, { key: 'A', ifSequence: 0, delayMs: 9000 }, 'in a scheduled message'],
  [SEND, { key: 'A', ifSequence: 0, idempotencyKey: 'k' }, 'with idempotencyKey'],
  [SEND, { key: 'A', ifSequence: 0, transaction: 't' }, 'in a transaction'],
  [SEND, { messages: [{ key: 'A' }, { key: 'B', ifSequence: 0 }] }, 'messages[1].ifSequence'],
  ['POST /messages', { messages: [{ queue: 'prices', key: 'A', ifSequence: 0 }] }, 'lone'],
  ['POST /queues/prices/scheduled/cancel', {}, 'one of ids, scheduleIds, key and all'],
  [
    'POST /queues/prices/scheduled/cancel',
    { key: 'A', all: true },
    'one of ids, scheduleIds, key and all',
  ],
  ['POST /queues/prices/scheduled/cancel', { key: '' }, 'key is empty'],
  ['PUT /queues/new', { prioritized: true, strictOrder: true }, 'cannot go with strictOrder'],
  ['PUT /queues/new', { watch: true, retain: false }, 'watch needs retain'],
  ['PUT /queues/new', { watch: true, lastValue: false }, 'watch needs lastValue'],
  ['PUT /topics/new/subscriptions/prices', { filter: { h: 2 ** 60 } }, 'filter["h"]'],
  [SEND, { body: 1, part: 1 }, 'part needs transaction'],
  [SEND, { body: 1, transaction: 't', idempotencyKey: 'k' }, 'cannot go with transaction'],
  ['POST /queues/plain/messages', { key: 'A', version: 1 }, 'needs a last-value queue'],
  ['POST /queues/-prices/messages', { body: 1 }, 'The queue in the path is "-prices"'],
  ['POST /queues/a%2Fb/messages', { body: 1 }, '"a/b"'],
  ['POST /messages', { messages: [{ body: 1 }] }, 'messages[0].queue or messages[0].topic'],
  ['POST /messages', { messages: [{ body: 1, queue: 'prices', topic: 't' }] }, 'not both'],
  ['POST /queues/prices/receive', { max: 0 }, 'max is 0'],
  ['POST /queues/prices/ack', {}, 'receipts is missing'],
  ['POST /queues/prices/extend', { receipts: ['r'] }, 'leaseMs is missing'],
  ['POST /queues/prices/nack', { receipts: ['r'], deadLetter: true, delayMs: 1 }, 'deadLetter'],
  ['POST /queues/prices/purge', undefined, 'all is missing'],
  ['POST /queues/prices/purge', { all: false }, 'all is false'],
  ['POST /queues/prices/dead-letters/discard', undefined, 'ids or all'],
  ['POST /queues/prices/dead-letters/redrive', { ids: ['x'], all: true }, 'not both'],
  ['GET /queues/prices/value', undefined, 'key is missing'],
  ['GET /queues/prices/value?key=A&key=B', undefined, 'more than once'],
  ['DELETE /queues/prices/value?key=%FF', undefined, 'UTF-8'],
  ['GET /queues/prices/values?state=done', undefined, 'one of waiting'],
  ['GET /queues/prices/values?limit=101', undefined, 'limit is "101"'],
  ['PUT /queues/new', { debounceMs: 1000, strictOrder: true }, 'strictOrder'],
  ['PUT /queues/new', { debounceMs: 1000, lastValue: false }, 'debounceMs needs lastValue'],
  ['PUT /queues/new', { retain: true, lastValue: false }, 'retain needs lastValue'],
  ['PUT /queues/new', { maxDebounceMs: 1000 }, 'maxDebounceMs needs debounceMs'],
  ['PUT /queues/new', { debounceMs: 2000, maxDebounceMs: 1000 }, 'below debounceMs'],
  ['PUT /queues/new', { retryDelayMs: 2000, maxRetryDelayMs: 1000 }, 'below retryDelayMs'],
  ['PUT /topics/new', undefined, 'subscriptions is missing'],
  ['PUT /topics/new', { subscriptions: [{ queue: 'plain' }, { queue: 'plain' }] }, 'twice'],
  ['PUT /topics/new', { subscriptions: [{ queue: 'plain', filter: { a: {} } }] }, 'filter.a'],
  ['POST /connections', { takeover: 'yes' }, 'takeover is "yes"'],
  ['POST /connections/c/producers', undefined, 'session is missing'],
  ['POST /transactions', { id: 'a b' }, 'id is "a b"'],
  ['POST /transactions', { timeoutMs: 0 }, 'timeoutMs is 0'],
])('%s refuses %j', (route, body, mention) =>
  expectRefusedUnstored(route, body, 'invalid_request', mention),
);

test.each([
  [SEND, { body: 1, delay: 5 }, '"delay". The nearest known one is delayMs'],
  [SEND, { messages: [{ Body: 1 }] }, 'messages[0] has the unknown field "Body"'],
  [SEND, { messages: [{ body: 1 }], key: 'A' }, '"key"'],
  [`${SEND}?key=A`, { body: 1 }, 'The query has the unknown field "key"'],
  ['POST /queues/prices/ack', { receipt: 'r' }, 'The nearest known one is receipts'],
  ['PATCH /queues/prices', { debounce: 5 }, 'The nearest known one is debounceMs'],
  ['POST /transactions/t/rollback', { force: true }, 'takes none'],
])('%s does not know %j', (route, body, mention) =>
  expectRefusedUnstored(route, body, 'unknown_field', mention),
);

test.each([
  '{"body":1,}',
  "{'body':1}",
  'body=1',
  '{"body":NaN}',
  '{"body":1}{"body":2}',
  '{"body":"',
])('%s is not JSON', (text) => expectRefusedUnstored(SEND, text, 'invalid_json', 'not valid JSON'));

test.each([
  ['Latin-1', Buffer.from('{"body":"café"}', 'latin1')],
  ['UTF-16', Buffer.from('\ufeff{"body":1}', 'utf16le')],
  ['an encoded surrogate', Buffer.from('{"body":"\xed\xa0\x80"}', 'latin1')],
  ['an overlong form', Buffer.from('{"body":"\xc0\xaf"}', 'latin1')],
])('%s is refused, not repaired', (_, bytes) =>
  expectRefusedUnstored(SEND, bytes, 'invalid_json', 'UTF-8'),
);

test('a malformed send creates no queue', () =>
  expectRefusedUnstored(
    `POST /queues/${freshName()}/messages`,
    { key: '' },
    'invalid_request',
    'key',
  ));

test('an error repeats neither a body nor much of a long value', async () => {
  const broken = await broker.api.post('/queues/prices/messages', '{"body": secret}');
  const long = await broker.api.post('/queues/prices/messages', { ttlMs: 'x'.repeat(100_000) });

  expectError(broken, 400, 'invalid_json');
  expect(broken.text).not.toContain('secret');
  expectError(long, 400, 'invalid_request', 'ttlMs');
  expect(long.text.length).toBeLessThan(500);
});
