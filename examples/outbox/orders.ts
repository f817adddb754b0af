import {
  PutItemCommand,
  ScanCommand,
  UpdateItemCommand,
  type DynamoDBClient,
  type ScanCommandInput,
} from '@aws-sdk/client-dynamodb';
import type { AddressedMessage, Client } from 'lastq';

export interface Order {
  /** The caller chooses it, and uses it again for a retry. */
  readonly id: string;
  readonly sku: string;
  readonly cents: number;
}

function ignoreFailedCondition(error: Error): undefined {
  if (error.name !== 'ConditionalCheckFailedException') throw error;
}

export class Orders {
  constructor(
    private readonly dynamodb: DynamoDBClient,
    private readonly table: string,
    private readonly client: Client,
  ) {}

  /** Once this resolves, the order is stored and its messages will be sent. Safe to repeat. */
  async place(order: Order): Promise<void> {
    const { id } = order;
    const messages: AddressedMessage[] = [
      { queue: 'orders', body: order },
      { queue: 'emails', body: { confirm: id } },
    ];
    // One write stores the order and its messages, so no crash can come between them.
    const put = new PutItemCommand({
      TableName: this.table,
      Item: {
        id: { S: id },
        order: { S: JSON.stringify(order) },
        outbox: { S: JSON.stringify(messages) },
        unsent: { S: id },
      },
      ConditionExpression: 'attribute_not_exists(id)',
    });
    const stored = await this.dynamodb.send(put).catch(ignoreFailedCondition);
    // This only saves the wait for the relay, so its failure is not the order's.
    if (stored) await this.trySend(id, messages);
  }

  /** Sends what a crash or an outage left unsent. One order's failure does not stop the rest. */
  async relay(): Promise<void> {
    const scan: ScanCommandInput = { TableName: this.table, IndexName: 'unsent' };
    let failures = 0;
    do {
      const { Items = [], LastEvaluatedKey } = await this.dynamodb.send(new ScanCommand(scan));
      for (const { id, outbox } of Items) {
        if (!(await this.trySend(id!.S!, JSON.parse(outbox!.S!)))) failures++;
      }
      scan.ExclusiveStartKey = LastEvaluatedKey;
    } while (scan.ExclusiveStartKey);
    if (failures > 0) throw new Error(`Orders that are still unsent: ${failures}.`);
  }

  private async trySend(id: string, messages: AddressedMessage[]): Promise<boolean> {
    const markSent = new UpdateItemCommand({
      TableName: this.table,
      Key: { id: { S: id } },
      UpdateExpression: 'REMOVE outbox, unsent',
      ConditionExpression: 'attribute_exists(unsent)',
    });
    try {
      // After a crash between these two calls, the key makes the repeat send nothing.
      const signal = AbortSignal.timeout(10_000);
      await this.client.sendAll(messages, { idempotencyKey: `placed-${id}`, signal });
      await this.dynamodb.send(markSent).catch(ignoreFailedCondition);
      return true;
    } catch (error) {
      console.error(`Order ${id} stays in the outbox: ${String(error)}`);
      return false;
    }
  }
}
