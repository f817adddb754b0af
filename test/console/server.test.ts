import { once } from 'node:events';
import { request, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { LIMITS } from '../../lib/api/limits';
import { ROUTES } from '../../lib/api/routes';
import { consolePages } from '../../lib/console/pages';
import { startConsole, type ConsoleServer } from '../../lib/console/server';
import { startLocalStack, type LocalStack } from '../../lib/local/stack';

const credentials = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'dummy' };

let broker: LocalStack;
let server: ConsoleServer;
/** The headers of each request that reached one of the broker's functions. */
let arrivals: IncomingHttpHeaders[];

beforeAll(async () => {
  broker = await startLocalStack({
    pages: consolePages(),
    authorize: ({ headers }) => {
      arrivals.push(headers);
      return { iam: { accountId: '000000000000', userArn: 'arn:aws:iam::000000000000:user/a' } };
    },
  });
  server = await startConsole({ url: broker.url, region: 'eu-west-1', credentials });
});
beforeEach(() => {
  arrivals = [];
});
afterAll(async () => {
  await server.close();
  await broker.close();
});

const tokenOf = ({ link }: ConsoleServer) => ({ authorization: `Bearer ${link.split('=')[1]}` });

/** Not fetch, which would mend the path and refuse to set Host. */
async function ask(to: { url: string }, line: string, headers = {}, body?: string) {
  const [method, path] = line.split(' ');
  const [response] = await once(request(to.url, { method, path, headers }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const askWithToken = (line: string, body?: string) => ask(server, line, tokenOf(server), body);

describe.each([
  ['lastq dev', () => broker],
  ['lastq console', () => server],
])('%s', (_, target) => {
  test('serves the page under a policy that allows only its own files', async () => {
    const page = await ask(target(), 'GET /');
    const policy = page.headers['content-security-policy'];
    expect(page).toMatchObject({ status: 200, text: expect.stringContaining('/console.js') });
    expect(policy).toContain("default-src 'none'");
    expect(policy).toContain("frame-ancestors 'none'");
    expect(policy).not.toMatch(/unsafe|http|\*/);
  });

  test.each([
    { host: 'rebound.example' },
    { host: '127.0.0.1.example' },
    { origin: 'https://other.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
  ])('refuses a request with %j', async (foreign) => {
    const headers = { ...tokenOf(server), ...foreign };
    const page = await ask(target(), 'GET /', headers);
    const send = await ask(target(), 'POST /v1/queues/q/messages', headers, '{"body":1}');
    expect([page.status, send.status, arrivals]).toEqual([403, 403, []]);
  });

  test('answers its own origin', async () => {
    const headers = { ...tokenOf(server), origin: target().url };
    expect(await ask(target(), 'GET /v1/queues', headers)).toMatchObject({ status: 200 });
  });

  test('serves no other file', async () => {
    const answer = await ask(target(), 'GET /../package.json', tokenOf(server));
    expect(answer.status).toBe(404);
  });
});

describe('lastq console', () => {
  test('signs what it forwards, and passes on none of the headers that it was given', async () => {
    const answer = await ask(server, 'GET /v1/queues', { ...tokenOf(server), cookie: 'a=b' });
    expect(arrivals).toHaveLength(1);
    expect(arrivals[0].authorization).toMatch(/^AWS4-HMAC-SHA256 .*AKIDEXAMPLE.*eu-west-1/);
    expect(arrivals[0].cookie).toBeUndefined();
    expect(JSON.stringify(answer)).not.toContain('AKIDEXAMPLE');
  });

  test("forwards nothing without its token, or with another console's", async () => {
    const other = await startConsole({ url: broker.url });
    await other.close();
    for (const headers of [{}, { authorization: 'Bearer ' }, tokenOf(other)]) {
      const answer = await ask(server, 'GET /v1/queues', headers);
      expect(answer.status).toBe(401);
      expect(JSON.stringify(answer)).not.toContain(broker.url);
    }
    expect(arrivals).toEqual([]);
  });

  test('forwards only the routes that the page uses', async () => {
    const forwarded = [];
    for (const [name, { method, path }] of Object.entries(ROUTES)) {
      arrivals = [];
      await askWithToken(`${method} ${path.replaceAll(/\{\w+\}/g, 'x')}`);
      if (arrivals.length > 0) forwarded.push(name);
    }
    expect(forwarded.join(' ')).toBe(
      'sendToQueue getValue withdrawValue listValues watch listScheduled cancelScheduled ' +
        'pause resume listDeadLetters redrive discard listQueues getQueue listTopics getTopic',
    );
  });

  test.each(['..', 'q%2Fpurge%3F', '%'])('refuses %s as the name of a queue', async (name) => {
    const answer = await askWithToken(`POST /v1/queues/${name}/messages`, '{"all":true}');
    expect([answer.status, arrivals]).toEqual([400, []]);
  });

  test('refuses a request that is too large for the broker', async () => {
    const body = ' '.repeat(LIMITS.requestBytes + 1);
    const answer = await askWithToken('POST /v1/queues/q/messages', body);
    expect([answer.status, arrivals]).toEqual([413, []]);
  });

  test("passes on the broker's refusals", async () => {
    const { status, text: body } = await ask(broker, 'GET /v1/queues/absent');
    expect(await askWithToken('GET /v1/queues/absent')).toMatchObject({ status, text: body });
  });

  test('says so when there are no credentials', async () => {
    const expired = () => Promise.reject(new Error('The session has expired.'));
    const other = await startConsole({ url: broker.url, region: 'r', credentials: expired });
    const answer = await ask(other, 'GET /v1/queues', tokenOf(other));
    await other.close();
    expect(answer).toMatchObject({ status: 502, text: expect.stringContaining('has expired') });
  });
});
