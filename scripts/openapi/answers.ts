import { join } from 'node:path';
import { ref, type JsonSchema } from './json-schema';
import { FIELD_MEANINGS } from './meanings';
import { schemasOfTypes } from './type-schemas';

const SOURCE = join(__dirname, '..', '..', 'lib', 'api', 'answers', 'index.ts');

/** Each schema of the document, and the type in `lib/api/answers` that it is generated from. */
const ANSWER_TYPES = {
  Connection: 'ConnectionAnswer',
  Heartbeat: 'HeartbeatAnswer',
  Created: 'CreatedAnswer',
  BegunTransaction: 'BeginAnswer',
  Transaction: 'TransactionStatus',
  Commit: 'CommitAnswer',
  SendResult: 'SendResult',
  SendResults: 'SendResults',
  Upload: 'UploadAnswer',
  LargeBody: 'LargeBodyLink',
  Delivery: 'DeliveryAnswer',
  Deliveries: 'ReceiveAnswer',
  Settled: 'SettleAnswer',
  Value: 'ValueAnswer',
  ValuePage: 'ValuePage',
  Withdrawal: 'Withdrawal',
  Changes: 'WatchAnswer',
  Scheduled: 'ScheduledAnswer',
  ScheduledPage: 'ScheduledPage',
  Cancelled: 'CancelAnswer',
  Purged: 'PurgeAnswer',
  DeadLetter: 'DeadLetterAnswer',
  DeadLetterPage: 'DeadLetterPage',
  DeadLetterResults: 'DeadLetterResults',
  Queue: 'QueueDefinition',
  QueueStatus: 'QueueStatus',
  KeyCounts: 'KeyCounts',
  QueuePage: 'QueuePage',
  Paused: 'PauseAnswer',
  Subscription: 'Subscription',
  Topic: 'TopicDefinition',
  TopicPage: 'TopicPage',
  Error: 'ErrorAnswer',
  GatewayError: 'GatewayErrorAnswer',
};

export type AnswerName = keyof typeof ANSWER_TYPES | 'Sent';

/** The body of every answer. */
export function answerSchemas(): Record<string, JsonSchema> {
  // A queue's options mean in an answer what they mean in a request.
  const meanings = { QueueOptions: FIELD_MEANINGS };
  return {
    ...schemasOfTypes(SOURCE, ANSWER_TYPES, meanings),
    Sent: { oneOf: [ref('SendResult'), ref('SendResults')] },
  };
}
