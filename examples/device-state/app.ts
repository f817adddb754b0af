import { join } from 'node:path';
import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker } from 'lastq/cdk';

const stack = new Stack(new App(), 'DeviceState');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
const devices = broker.addQueue('devices', { requireKey: true, retain: true });

const settings = {
  entry: join(__dirname, 'devices.ts'),
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(20),
  memorySize: 512,
  environment: { LASTQ_URL: broker.url },
};
devices.grantSend(new NodejsFunction(stack, 'Report', { ...settings, handler: 'report' }));
devices.grantRead(new NodejsFunction(stack, 'Read', { ...settings, handler: 'read' }));
devices.grantSend(new NodejsFunction(stack, 'Retire', { ...settings, handler: 'retire' }));
