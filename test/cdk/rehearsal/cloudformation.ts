import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { CreateTableCommand, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand } from '@aws-sdk/client-s3';
import { CreateQueueCommand, DeleteQueueCommand } from '@aws-sdk/client-sqs';
import { listenOnLoopback } from '../../../lib/local/loopback';
import { stackId } from '../templates';

const isCustom = ({ Type }) => Type.startsWith('Custom::Lastq');

/** Enough of the order that references and `DependsOn` give these templates. */
function inOrderOfCreation(resources) {
  const rank = (resource) => {
    if (isCustom(resource)) return resource.DependsOn ? 3 : 2;
    return resource.Properties?.RedrivePolicy ? 1 : 0;
  };
  return resources.toSorted((left, right) => rank(left) - rank(right));
}

/** Carries out the changes between templates, for tables, queues, buckets and custom resources. */
export class CloudFormation {
  /** What custom resources have been asked, such as `Delete BrokerQueuepricesDefinition`. */
  readonly requests: string[] = [];
  private readonly existing = new Map();

  constructor(
    private readonly clients,
    private readonly invoke: (functionName: string, event: object) => Promise<unknown>,
  ) {}

  /**
   * Rolls back what it created if a resource fails, and throws that resource's reason. As on AWS,
   * the functions and policies are put back first, which is for `revert` to do.
   */
  async apply(resources, revert?) {
    const created = [];
    try {
      for (const resource of inOrderOfCreation(resources)) {
        if (this.existing.has(resource.logicalId)) {
          await this.update(resource);
        } else {
          created.push(resource);
          await this.create(resource);
        }
      }
    } catch (error) {
      revert?.();
      for (const { logicalId } of created.toReversed()) await this.remove(logicalId, ['Retain']);
      throw error;
    }
    const kept = new Set(resources.map(({ logicalId }) => logicalId));
    for (const logicalId of [...this.existing.keys()].toReversed()) {
      if (!kept.has(logicalId)) await this.remove(logicalId, ['Retain', 'RetainExceptOnCreate']);
    }
  }

  private async create(resource) {
    const state = { resource, physicalId: undefined };
    this.existing.set(resource.logicalId, state);
    if (resource.Type === 'AWS::DynamoDB::Table') await this.createTable(resource);
    if (resource.Type === 'AWS::SQS::Queue') state.physicalId = await this.createQueue(resource);
    if (resource.Type === 'AWS::S3::Bucket') await this.createBucket(resource);
    if (isCustom(resource)) await this.request(state, resource, { RequestType: 'Create' });
  }

  private async update(resource) {
    const state = this.existing.get(resource.logicalId);
    const OldResourceProperties = state.resource.Properties;
    if (isCustom(resource) && !isDeepStrictEqual(OldResourceProperties, resource.Properties)) {
      const { physicalId } = state;
      await this.request(state, resource, { RequestType: 'Update', OldResourceProperties });
      if (state.physicalId !== physicalId) throw new Error(`${resource.name} would be replaced.`);
    }
    state.resource = resource;
  }

  private async remove(logicalId, retainingPolicies) {
    const state = this.existing.get(logicalId);
    const { resource, physicalId } = state;
    this.existing.delete(logicalId);
    if (retainingPolicies.includes(resource.DeletionPolicy) || !physicalId) return;
    if (isCustom(resource)) await this.request(state, resource, { RequestType: 'Delete' });
    else await this.clients.sqs.send(new DeleteQueueCommand({ QueueUrl: physicalId }));
  }

  private async createTable({ physicalName: TableName, Properties }) {
    const { AttributeDefinitions, KeySchema, BillingMode, GlobalSecondaryIndexes } = Properties;
    const shape = { AttributeDefinitions, KeySchema, GlobalSecondaryIndexes };
    const client = this.clients.dynamodb;
    await client.send(new CreateTableCommand({ TableName, BillingMode, ...shape }));
    const patience = { minDelay: 0.01, maxDelay: 0.1, maxWaitTime: 30 };
    await waitUntilTableExists({ client, ...patience }, { TableName });
  }

  private async createBucket({ physicalName: Bucket }) {
    await (await this.clients.s3()).send(new CreateBucketCommand({ Bucket }));
  }

  private async createQueue({ physicalName, Properties: { QueueName, ...properties } = {} }) {
    const attributes = Object.entries(properties).map(([name, value]) => [
      name,
      typeof value === 'object' ? JSON.stringify(value) : String(value),
    ]);
    const input = { QueueName: physicalName, Attributes: Object.fromEntries(attributes) };
    return (await this.clients.sqs.send(new CreateQueueCommand(input))).QueueUrl;
  }

  /** As on AWS, the answer is what the function puts to the response URL. */
  private async request(state, resource, fields) {
    this.requests.push(`${fields.RequestType} ${resource.name}`);
    let answer;
    const server = createServer(async (request, response) => {
      // The signature of S3's URL covers these.
      const isSigned = request.method === 'PUT' && !request.headers['content-type'];
      if (isSigned) answer = await json(request);
      response.writeHead(isSigned ? 200 : 403).end();
    });
    const ids = {
      StackId: stackId(resource.stackName),
      RequestId: randomUUID(),
      LogicalResourceId: resource.logicalId,
    };
    try {
      await this.invoke(resource.Properties.ServiceToken.replace(/\.Arn$/, ''), {
        ...ids,
        ...fields,
        ResponseURL: await listenOnLoopback(server),
        ResourceType: resource.Type,
        ResourceProperties: resource.Properties,
        PhysicalResourceId: state.physicalId,
      });
    } finally {
      server.close().closeAllConnections();
    }
    expect(answer).toMatchObject({ ...ids, PhysicalResourceId: expect.any(String) });
    state.physicalId = answer.PhysicalResourceId;
    if (answer.Status !== 'SUCCESS') throw new Error(`${resource.name}: ${answer.Reason}`);
  }
}
