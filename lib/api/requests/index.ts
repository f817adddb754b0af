/**
 * Which schema each operation has, for the OpenAPI document. An operation imports only its own,
 * so that a function builds no others when it starts. This folder needs zod, so the client and
 * the console may import nothing but types from it.
 */
import type { OperationName } from '../routes';
import { connectRequest, memberRequest } from './connections';
import { deadLettersQuery, deadLettersRequest } from './dead-letters';
import type { Schema } from './fields';
import { cursorQuery } from './paging';
import { patchQueueRequest, putQueueRequest, queueQuery } from './queues';
import {
  ackRequest,
  extendRequest,
  nackRequest,
  receiveRequest,
  releaseRequest,
} from './receiving';
import { cancelRequest, scheduledQuery } from './scheduled';
import { sendAllRequest, sendBatchRequest, sendOneRequest } from './sending';
import { patchTopicRequest, putTopicRequest, subscribeRequest } from './topics';
import { beginRequest, commitRequest } from './transactions';
import { uploadRequest } from './uploads';
import { keyQuery, purgeRequest, valuesQuery, watchRequest } from './values';

/** Without a schema, the body or the query must be empty. */
export interface RequestSchemas {
  readonly body?: Schema;
  /** Used instead of `body` for a request that has `messages`. */
  readonly batchBody?: Schema;
  readonly query?: Schema;
}

export const REQUESTS: Record<OperationName, RequestSchemas> = {
  connect: { body: connectRequest },
  heartbeat: {},
  createSession: {},
  createProducer: { body: memberRequest },
  createConsumer: { body: memberRequest },

  removeConnection: {},
  removeSession: {},
  removeProducer: {},
  removeConsumer: {},

  begin: { body: beginRequest },
  commit: { body: commitRequest },
  rollback: {},
  getTransaction: {},

  sendToQueue: { body: sendOneRequest, batchBody: sendBatchRequest },
  sendToTopic: { body: sendOneRequest, batchBody: sendBatchRequest },
  uploadToQueue: { body: uploadRequest },
  uploadToTopic: { body: uploadRequest },
  sendAll: { body: sendAllRequest },

  receive: { body: receiveRequest },
  ack: { body: ackRequest },
  nack: { body: nackRequest },
  release: { body: releaseRequest },
  extend: { body: extendRequest },

  getValue: { query: keyQuery },
  withdrawValue: { query: keyQuery },
  listValues: { query: valuesQuery },
  watch: { body: watchRequest },
  listScheduled: { query: scheduledQuery },
  cancelScheduled: { body: cancelRequest },
  pause: {},
  resume: {},
  purge: { body: purgeRequest },
  listDeadLetters: { query: deadLettersQuery },
  redrive: { body: deadLettersRequest },
  discard: { body: deadLettersRequest },

  listQueues: { query: cursorQuery },
  getQueue: { query: queueQuery },
  putQueue: { body: putQueueRequest },
  patchQueue: { body: patchQueueRequest },
  deleteQueue: {},

  listTopics: { query: cursorQuery },
  getTopic: {},
  putTopic: { body: putTopicRequest },
  patchTopic: { body: patchTopicRequest },
  deleteTopic: {},
  subscribe: { body: subscribeRequest },
  unsubscribe: {},
};
