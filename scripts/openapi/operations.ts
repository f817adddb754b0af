import type { OperationName } from '../../lib/api/routes';
import type { AnswerName } from './answers';

export interface OperationNotes {
  readonly summary: string;
  /** The body of a success; none for 204. */
  readonly answer?: AnswerName;
  readonly successes: readonly number[];
  /** Beside the errors that any route may give. */
  readonly refusals: readonly number[];
}

function notes(summary: string, statuses: number[], answer?: AnswerName): OperationNotes {
  const successes = statuses.filter((status) => status < 400);
  return { summary, answer, successes, refusals: statuses.filter((status) => status >= 400) };
}

/** What the route table and the request schemas do not say. */
export const OPERATION_NOTES: Record<OperationName, OperationNotes> = {
  connect: notes('Open a connection', [201, 409], 'Connection'),
  heartbeat: notes('Keep a connection alive', [200, 404], 'Heartbeat'),
  createSession: notes('Add a session to a connection', [201, 404], 'Created'),
  createProducer: notes('Add a producer to a session', [201, 404], 'Created'),
  createConsumer: notes('Add a consumer to a session', [201, 404], 'Created'),

  removeConnection: notes('Close a connection, and roll back its open transactions', [204]),
  removeSession: notes('Remove a session, with its producers and consumers', [204]),
  removeProducer: notes('Remove a producer', [204]),
  removeConsumer: notes('Remove a consumer, and release what it holds', [204]),

  begin: notes('Begin a transaction', [201, 404, 409], 'BegunTransaction'),
  commit: notes('Commit a transaction', [200, 202, 404, 409], 'Commit'),
  rollback: notes('Roll back a transaction', [200, 404, 409], 'Transaction'),
  getTransaction: notes("Read a transaction's state", [200, 404], 'Transaction'),

  sendToQueue: notes('Send one message or a batch to a queue', [200, 404, 409], 'Sent'),
  sendToTopic: notes('Send one message or a batch to a topic', [200, 404, 409], 'Sent'),
  uploadToQueue: notes('Get a URL for a large body, for a queue', [200, 404, 409], 'Upload'),
  uploadToTopic: notes('Get a URL for a large body, for a topic', [200, 404, 409], 'Upload'),
  sendAll: notes('Send to several queues and topics, all or none', [200, 202, 404, 409], 'Commit'),

  receive: notes('Receive messages under a lease', [200, 404], 'Deliveries'),
  ack: notes('Finish with messages', [200, 404, 409], 'Settled'),
  nack: notes('Have messages retried, or make dead letters of them', [200, 404], 'Settled'),
  release: notes('Give messages back at once', [200, 404], 'Settled'),
  extend: notes('Extend leases', [200, 404], 'Settled'),

  getValue: notes("Read a key's latest value without consuming it", [200, 404, 409], 'Value'),
  withdrawValue: notes("Withdraw a key's value", [204, 404, 409]),
  listValues: notes('List current values in order of key', [200, 404, 409], 'ValuePage'),
  watch: notes('Read every value, and then the changes', [200, 404, 409, 410], 'Changes'),
  listScheduled: notes('List scheduled messages, soonest first', [200, 404], 'ScheduledPage'),
  cancelScheduled: notes('Cancel scheduled messages', [200, 404], 'Cancelled'),
  pause: notes('Stop handing out messages; sends go on', [200, 404], 'Paused'),
  resume: notes('Hand out messages again', [200, 404], 'Paused'),
  purge: notes("Remove all of a queue's messages", [200, 404], 'Purged'),
  listDeadLetters: notes('List dead letters', [200, 404], 'DeadLetterPage'),
  redrive: notes('Put dead letters back in their queue', [200, 404], 'DeadLetterResults'),
  discard: notes('Delete dead letters', [200, 404], 'DeadLetterResults'),

  listQueues: notes('List queues', [200], 'QueuePage'),
  getQueue: notes("Read a queue's options and counts", [200, 404], 'QueueStatus'),
  putQueue: notes('Create a queue, or set all of its options', [200, 201, 404, 409], 'Queue'),
  patchQueue: notes('Change some options; null restores a default', [200, 404, 409], 'Queue'),
  deleteQueue: notes('Delete a queue with its messages', [204, 409]),

  listTopics: notes('List topics', [200], 'TopicPage'),
  getTopic: notes("Read a topic's subscriptions", [200, 404], 'Topic'),
  putTopic: notes('Create a topic, or set its subscriptions', [200, 201, 404, 409], 'Topic'),
  patchTopic: notes("Change a topic's subscriptions", [200, 404, 409], 'Topic'),
  deleteTopic: notes('Delete a topic', [204, 409]),
  subscribe: notes(
    'Subscribe one queue, or set its filter and selector',
    [200, 404, 409],
    'Subscription',
  ),
  unsubscribe: notes('Remove one subscription', [204, 409]),
};
