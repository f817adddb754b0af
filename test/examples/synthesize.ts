// Run as a program. It synthesizes the examples' apps in one process, since the CDK is slow to load.
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Broker } from 'lastq/cdk';
import { newRole } from '../cdk/sample-stacks';

const [folder, ...examples] = process.argv.slice(2);

// An app exports nothing, so its broker is noted when it adds a queue.
const brokers: Broker[] = [];
const { addQueue } = Broker.prototype;
Broker.prototype.addQueue = function (...args) {
  brokers.push(this);
  return addQueue.apply(this, args);
};

async function synthesize() {
  for (const example of examples) {
    process.env.CDK_OUTDIR = join(folder, example);
    await import(`../../examples/${example}/app.ts`);
    const broker = brokers.at(-1);
    // The tests send and read as this role.
    broker.grantAdmin(newRole(Stack.of(broker), 'Operator'));
    App.of(broker).synth();
  }
}

void synthesize();
