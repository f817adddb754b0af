import { join } from 'node:path';
import { App, CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker, QueueEventSource } from 'lastq/cdk';

const stack = new Stack(new App(), 'ReminderService');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
const invoices = broker.addQueue('invoices', { requireKey: true, retain: true });
const reminders = broker.addQueue('reminders', { requireKey: true, retain: true });

const settings = {
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(20),
  memorySize: 512,
  environment: { LASTQ_URL: broker.url },
};
const trackInvoice = new NodejsFunction(stack, 'TrackInvoice', {
  ...settings,
  entry: join(__dirname, 'track-invoice.ts'),
});
trackInvoice.addEventSource(new QueueEventSource(invoices));
reminders.grantSend(trackInvoice);

const remind = new NodejsFunction(stack, 'Remind', {
  ...settings,
  entry: join(__dirname, 'remind.ts'),
});
remind.addEventSource(new QueueEventSource(reminders));
invoices.grantRead(remind);

new CfnOutput(stack, 'Url', { value: broker.url });
