import { join } from 'node:path';
import { App, CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker, QueueEventSource } from 'lastq/cdk';

const stack = new Stack(new App(), 'Transform');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
const orders = broker.addQueue('orders', { lastValue: false });

const bill = new NodejsFunction(stack, 'Bill', {
  entry: join(__dirname, 'bill.ts'),
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(20),
  memorySize: 512,
  environment: { LASTQ_URL: broker.url },
});
bill.addEventSource(new QueueEventSource(orders));
// A transaction acks over HTTP, which the event source alone does not allow.
orders.grantReceive(bill);
broker.addQueue('invoices', { lastValue: false }).grantSend(bill);
broker.addQueue('shipments', { lastValue: false }).grantSend(bill);

new CfnOutput(stack, 'Url', { value: broker.url });
