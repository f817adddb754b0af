export { Client } from './client/client';
export { CommitOutcomeUnknownError, LastqError, type LastqErrorCode } from './handling/errors';
export { JsonText } from './handling/json';

export type {
  DeadLetterResult,
  KeyCounts,
  PauseAnswer,
  PurgeResult,
  QueueDefinition,
  QueueStatus,
  SendOutcome,
  SendResult,
  SettleOutcome,
  Subscription,
  TopicDefinition,
  TopicOptions,
  TransactionStatus,
  ValueState,
  Withdrawal,
} from './api/answers';
export type { QueueOptions } from './api/queue-options';
export type { CommitResult } from './client/commit';
export type { ConnectOptions, Connection, TemporaryQueueOptions } from './client/connection';
export type { DeadLetter, DeadLetterChoice } from './client/dead-letters';
export type { HeaderValue } from './handling/incoming';
export type { CallOptions } from './handling/options';
export type { BatchOptions, SendOptions } from './client/outbox';
export type { AddressedMessage, MessageOptions, OutgoingMessage } from './client/outgoing';
export type { GetQueueOptions, QueueChanges } from './client/queues';
export type {
  CancelResult,
  ListScheduledOptions,
  ScheduledChoice,
  ScheduledMessage,
} from './client/scheduled';
export type { Session, SessionConsumer, SessionProducer } from './client/session';
export type { AwsCredentials, ClientOptions } from './client/settings';
export type { ReadOptions } from './client/stored-messages';
export type { SubscribeOptions } from './client/topics';
export type {
  Ackable,
  Transaction,
  TransactionOptions,
  TransactionResult,
  TransactionWork,
} from './client/transaction';
export type { ListValuesOptions, Value } from './client/values';
export type { Change, WatchOptions } from './client/watch';
export type { ConsumeOptions, ReceiveOptions } from './handling/iterate';
export type { ErrorSource, Message, NackOptions } from './handling/message';
