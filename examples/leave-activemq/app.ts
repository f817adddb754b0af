import { join } from 'node:path';
import { App, CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Peer, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { Broker, Gateway, QueueEventSource } from 'lastq/cdk';

const stack = new Stack(new App(), 'LeaveActiveMq');
const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
const broker = new Broker(stack, 'Broker', { removalPolicy });
const orders = broker.addQueue('orders');

const vpc = new Vpc(stack, 'Vpc', { natGateways: 1 }); // Use the VPC of your JMS programs.
const gateway = new Gateway(stack, 'Gateway', { broker, vpc });
gateway.connections.allowDefaultPortFrom(Peer.ipv4(vpc.vpcCidrBlock));

const pack = new NodejsFunction(stack, 'Pack', {
  entry: join(__dirname, 'pack.ts'),
  runtime: Runtime.NODEJS_24_X,
  timeout: Duration.seconds(20),
  memorySize: 512,
});
// Set this to true when the consumer is to move.
pack.addEventSource(new QueueEventSource(orders, { enabled: false }));

new CfnOutput(stack, 'BrokerUrl', { value: `failover:(${gateway.openwireUrl})` });
new CfnOutput(stack, 'PasswordSecret', { value: gateway.secretOf().secretArn });
