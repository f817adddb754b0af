import { join } from 'node:path';
import { Duration, RemovalPolicy, Stack, aws_dynamodb as dynamodb } from 'aws-cdk-lib';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import type { Construct } from 'constructs';
import { Broker, QueueEventSource, QueueSource } from 'lastq/cdk';

export class SearchIndexStack extends Stack {
  constructor(scope: Construct, id: string, searchUrl: string) {
    super(scope, id);
    const removalPolicy = RemovalPolicy.DESTROY; // Use RETAIN in production.
    const products = new dynamodb.TableV2(this, 'Products', {
      partitionKey: { name: 'id', type: dynamodb.AttributeType.STRING },
      dynamoStream: dynamodb.StreamViewType.NEW_IMAGE,
      removalPolicy,
    });
    const broker = new Broker(this, 'Broker', { removalPolicy });
    const index = broker.addQueue('index', { maxAttempts: 100 });
    index.addSource(QueueSource.dynamoDbTable(products));
    const indexer = new NodejsFunction(this, 'Indexer', {
      entry: join(__dirname, 'indexer.ts'),
      runtime: Runtime.NODEJS_24_X,
      timeout: Duration.seconds(20),
      memorySize: 512,
      environment: { SEARCH_URL: searchUrl },
    });
    indexer.addEventSource(new QueueEventSource(index, { maxConcurrency: 2 }));
  }
}
