import { CfnAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import { addPrivateStacks } from '../cdk/bridge-stacks';
import { addGatewayStacks } from '../cdk/gateway-stacks';
import { addSampleStacks } from '../cdk/sample-stacks';
import { useApps } from '../cdk/synthesis';
import { tokensOf } from './markdown';

const newApp = useApps();
const tokens = tokensOf('docs/runbook.md');
const sections = tokens
  .filter(({ type, text }) => type === 'heading' && /^\w+Alarm$/.test(text))
  .map(({ text }) => text);

let alarms;
beforeAll(() => {
  const app = newApp();
  for (const addStacks of [addSampleStacks, addPrivateStacks, addGatewayStacks]) addStacks(app);
  // The construct tree has all that is needed, so the app is not synthesized.
  alarms = app.node
    .findAll()
    .filter((construct) => construct instanceof CfnAlarm)
    .map(({ node, alarmDescription }) => ({ id: node.scope.node.id, alarmDescription }));
});

const anchorOf = (heading) => `#${heading.toLowerCase()}`;

test('the runbook has a section for each alarm of the constructs, and for no other alarm', () => {
  const ids = new Set(alarms.map(({ id }) => id));
  expect(ids).toContain('DeadLettersAlarm');
  expect(sections.toSorted()).toEqual([...ids].sort());
});

test("each alarm's description ends with its section", () => {
  const named = alarms.map(({ alarmDescription }) => alarmDescription.split('docs/runbook.md')[1]);
  expect(named).toEqual(alarms.map(({ id }) => anchorOf(id)));
});

test("the runbook's first table leads to each alarm's section", () => {
  const { rows } = tokens.find(({ type }) => type === 'table');
  const links = rows.map(([firstCell]) => firstCell.tokens[0].href);
  expect(links).toEqual(sections.map(anchorOf));
});
