/** Runs the recipes' stacks on the local engines, where each call is judged by the stack's grants. */
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { bundleFunctions, hasBundles } from '../../scripts/bundle-functions';
import { readAssembly } from '../cdk/rehearsal/assemblies';
import { rehearse } from '../cdk/rehearsal/deployment';
import { actingAs, operator, valuesOf } from '../cdk/rehearsal/steps';
import { ROOT } from '../docs/markdown';
import { bodyOf } from '../support/http';
import { eventually } from '../support/wait';

jest.setTimeout(180_000);

// test/cdk/bridges.long.ts runs the stack of the search index.
const EXAMPLES = [
  'price-board',
  'device-state',
  'reminder-service',
  'outbox',
  'transform',
  'leave-activemq',
];
const ORDER = { id: 'o-17', sku: 'bolt', cents: 250 };

let folder;
const assembly = (example) => readAssembly(join(folder, example));

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'lastq-examples-'));
  if (!hasBundles()) await bundleFunctions();
  const args = ['--import', 'tsx', join(__dirname, 'synthesize.ts'), folder, ...EXAMPLES];
  const env = { ...process.env, CDK_VALIDATION: 'false' };
  await promisify(execFile)(process.execPath, args, { cwd: ROOT, env });
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test.concurrent('the viewer of the price board can watch what is published', () =>
  rehearse(assembly('price-board'), async (deployment) => {
    await deployment.invoke('Publisher', { revision: 1, prices: { ACME: 101, GLOBEX: null } });
    const [api, board] = await actingAs('Viewer', deployment, 'board');
    const { changes } = bodyOf(await api.post(`${board.path}/watch`, {}));
    expect(changes).toContainEqual(expect.objectContaining({ key: 'ACME', body: { price: 101 } }));
  }),
);

test.concurrent('a device is reported, read and retired', () =>
  rehearse(assembly('device-state'), async (deployment) => {
    const reading = { device: 'fridge-7', boot: 1, count: 1, celsius: 4 };
    await deployment.invoke('Report', reading);
    expect(await deployment.invoke('Read', reading)).toEqual(reading);
    await deployment.invoke('Retire', reading);
    expect(await deployment.invoke('Read', reading)).toBeNull();
  }),
);

test.concurrent('the reminder of an overdue invoice is handled', () =>
  rehearse(assembly('reminder-service'), async (deployment) => {
    const [api, invoices, reminders] = await operator(deployment, 'invoices', 'reminders');
    const body = { id: 'inv-1', dueAt: '2020-01-01T00:00:00Z', paid: false };
    bodyOf(await api.post(`${invoices.path}/messages`, { key: body.id, version: 1, body }));
    await eventually(async () => {
      expect(await valuesOf(reminders)).toMatchObject([{ body, state: 'retained' }]);
    });
  }),
);

test.concurrent('the relay of the outbox sends no copy of what the other function sent', () =>
  rehearse(assembly('outbox'), async (deployment) => {
    const [, orders] = await operator(deployment, 'orders');
    const isMarking = ({ action, resource }) =>
      action === 'dynamodb:UpdateItem' && resource.includes('Orders');
    deployment.outages.add(isMarking);
    await deployment.invoke('Place', ORDER);
    deployment.outages.delete(isMarking);
    const before = deployment.calls.filter(isMarking).length;
    await deployment.invoke('Relay');

    expect(deployment.calls.filter(isMarking)).toHaveLength(before + 1);
    expect(await orders.drain(1)).toMatchObject([{ body: ORDER }]);
    await orders.expectNothing();
  }),
);

test.concurrent('an order is transformed', () =>
  rehearse(assembly('transform'), async (deployment) => {
    const [api, orders, ...outputs] = await operator(deployment, 'orders', 'invoices', 'shipments');
    bodyOf(await api.post(`${orders.path}/messages`, { body: ORDER }));
    for (const output of outputs) {
      expect(await output.drain(1)).toMatchObject([{ body: { order: ORDER.id } }]);
    }
  }),
);

test('the stack that replaces ActiveMQ has a gateway, and its function does not consume yet', () => {
  const { Resources, Outputs } = assembly('leave-activemq').templates.LeaveActiveMq;
  const resources = Object.entries(Resources);
  const [, mapping] = resources.find(([id]) => id.startsWith('PackLastqEventSource'));
  expect(mapping.Properties.Enabled).toBe(false);
  expect(resources.map(([, { Type }]) => Type)).toContain('AWS::ECS::Service');
  expect(Object.keys(Outputs)).toEqual(expect.arrayContaining(['BrokerUrl', 'PasswordSecret']));
});
