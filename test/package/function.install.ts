import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { Client } from '../../lib';
import { startLocalBroker } from '../../lib/local';
import { NO_CREDENTIALS, Project } from './project';
import { describeTutorial, installAsTutorialSays } from './tutorial';

jest.setTimeout(600_000);

const INVOKE = `
  const [name, event] = process.argv.slice(1);
  const context = { getRemainingTimeInMillis: () => 30000 };
  require('./index.js')[name](JSON.parse(event), context).then((result) => {
    console.log(JSON.stringify(result));
    process.exit();
  });
`;

const app = new Project();
/** Lambda's runtime promises `@aws-sdk/*` and nothing else. */
const runtime = new Project();
const authorizations = [];
let broker, client, front, variables;

async function bundleWithNodejsFunction() {
  app.addSources();
  await app.run('function-stack', 'cjs', { PATH: process.env.PATH, CDK_VALIDATION: 'false' });
  const asset = readdirSync(app.path('function.out')).find((name) => name.startsWith('asset.'));
  copyFileSync(app.path('function.out', asset, 'index.js'), runtime.path('index.js'));
  mkdirSync(runtime.path('node_modules'));
  symlinkSync(app.path('node_modules', '@aws-sdk'), runtime.path('node_modules', '@aws-sdk'));
}

/** Passes requests on to the broker, and notes how each was signed. */
async function startFront() {
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    authorizations.push(headers.authorization);
    const onward = request(broker.url + url, { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function endpointOf({ config }) {
  const { hostname, port } = await config.endpoint();
  return `http://${hostname}:${port}`;
}

async function invoke(name, event, env) {
  return JSON.parse(await runtime.node(['-e', INVOKE, name, JSON.stringify(event)], env));
}

beforeAll(async () => {
  // The tutorial installs all that a NodejsFunction needs, so both share one install.
  await installAsTutorialSays(app);
  await bundleWithNodejsFunction();
  broker = await startLocalBroker();
  client = new Client({ url: broker.url });
  front = await startFront();
  variables = {
    ...NO_CREDENTIALS,
    LASTQ_URL: `http://127.0.0.1:${front.address().port}`,
    LASTQ_BROKER: broker.direct.broker,
    AWS_ENDPOINT_URL_DYNAMODB: await endpointOf(broker.direct.dynamodb),
    AWS_ENDPOINT_URL_SQS: await endpointOf(broker.direct.sqs),
    AWS_ENDPOINT_URL_S3: await endpointOf(await broker.direct.s3()),
  };
});

afterAll(async () => {
  front?.close();
  await client?.close();
  await broker?.close();
  [app, runtime].forEach((project) => project.remove());
});

describeTutorial(app);

describe('a NodejsFunction with no bundling options', () => {
  test.each(['single', 'batch'])('reads the newest large body, and sends: %s', async (name) => {
    authorizations.length = 0;
    await client.send(name, 'replaced', { key: 'A' });
    await client.send(name, 'x'.repeat(1_000_000), { key: 'A' });
    const role = { AWS_ACCESS_KEY_ID: 'local', AWS_SECRET_ACCESS_KEY: 'local' };
    const env = { ...variables, ...role, LASTQ_QUEUES: name };

    const answer = await new Promise((resolve, reject) => {
      const handler = (event) => invoke(name, event, env).then(resolve, reject);
      broker.attach(name, handler).catch(reject);
    });

    expect(answer).toEqual({ batchItemFailures: [] });
    const [message] = await client.receive('lengths', { waitMs: 5000 });
    expect(message.body).toBe(1_000_000);
    await message.ack();
    expect(authorizations).not.toEqual([]);
    const signature = /^AWS4-HMAC-SHA256 Credential=AKID\/\d+\/us-east-1\/execute-api\//;
    for (const header of authorizations) expect(header).toMatch(signature);
  });

  test('has the whole default credential chain', async () => {
    const message = await invoke('withoutCredentials', {}, variables);
    expect(message).toContain('Could not load credentials from any providers');
  });
});
