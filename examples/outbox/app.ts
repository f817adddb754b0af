import { join } from 'node:path';
import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker } from 'lastq/cdk';

const stack = new Stack(new App(), 'Outbox');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
broker.addQueue('orders', { lastValue: false });
broker.addQueue('emails', { lastValue: false });

const table = new Table(stack, 'Orders', {
  partitionKey: { name: 'id', type: AttributeType.STRING },
  billingMode: BillingMode.PAY_PER_REQUEST,
  removalPolicy,
});
// The index holds only the items that have this attribute, so it is nearly empty.
table.addGlobalSecondaryIndex({
  indexName: 'unsent',
  partitionKey: { name: 'unsent', type: AttributeType.STRING },
});

const settings = {
  entry: join(__dirname, 'handlers.ts'),
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.minutes(1),
  memorySize: 512,
  environment: { LASTQ_URL: broker.url, ORDERS_TABLE: table.tableName },
};
const place = new NodejsFunction(stack, 'Place', { ...settings, handler: 'place' });
table.grantReadWriteData(place);
broker.grantSend(place);

// An idempotency key belongs to a role. With a role of its own, the relay would send copies.
const relay = new NodejsFunction(stack, 'Relay', {
  ...settings,
  handler: 'relay',
  role: place.role,
});
new Rule(stack, 'EveryMinute', {
  schedule: Schedule.rate(Duration.minutes(1)),
  targets: [new LambdaFunction(relay)],
});
