import { join } from 'node:path';
import { App, CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker } from 'lastq/cdk';

const stack = new Stack(new App(), 'PriceBoard');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
const board = broker.addQueue('board', { requireKey: true, watch: true });

const publisher = new NodejsFunction(stack, 'Publisher', {
  entry: join(__dirname, 'publish.ts'),
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(20),
  memorySize: 512,
  environment: { LASTQ_URL: broker.url },
});
board.grantSend(publisher);

const viewer = new Role(stack, 'Viewer', { assumedBy: new AccountRootPrincipal() });
board.grantRead(viewer);

new CfnOutput(stack, 'Url', { value: broker.url });
new CfnOutput(stack, 'PublisherName', { value: publisher.functionName });
new CfnOutput(stack, 'ViewerArn', { value: viewer.roleArn });
