import { LIMITS } from '../../lib/api/limits';
import type { OperationName } from '../../lib/api/routes';

type Meanings = Readonly<Record<string, string>>;

/** What each field and query parameter of a request means, unless its operation differs. */
export const FIELD_MEANINGS: Meanings = {
  body: 'Any JSON value. A keyed message needs neither this nor bodyBase64.',
  bodyBase64: 'Bytes, instead of body.',
  largeBody: 'From the answer to an upload for this destination, instead of body.',
  key: 'Compared as a string. A waiting value of the same key is replaced.',
  headers: 'Strings, numbers and booleans.',
  id: 'Made up if absent.',
  version: `Up to ${LIMITS.versionDigits} digits. A value whose version is not above its key's last is stale.`,
  group: 'Orders keyless messages.',
  priority: '4 by default. On a prioritized queue, 5 to 9 go before 4, and 4 before 0 to 3.',
  ttlMs: 'How long it lasts; for a message or a queue, 0 means no expiry.',
  expiresAt: 'The expiry, instead of ttlMs.',
  delayMs: 'How long the message stays unseen.',
  deliverAt: 'When the message falls due, instead of delayMs.',
  replaces: 'How many values the sender folded into this one.',
  withdraw: "Withdraws the key's value. It needs a key, and takes no body.",
  ifSequence:
    "Stores it only if the key's value has this sequence; 0 means that it has none. " +
    'Only on a lone, unscheduled message to a last-value queue.',
  cancelScheduled: "Also cancels the key's scheduled messages that were sent earlier.",
  messages: 'The messages, in order.',
  queue: "A queue's name.",
  topic: "A topic's name, instead of queue.",
  producer: 'The send is refused if this producer is gone.',
  idempotencyKey: 'For 24 hours, a repeat is answered as a duplicate.',
  transaction: 'Stages the request in this transaction.',
  part: 'Numbers a staged request, so that it counts once and in order.',

  bytes: 'The size of the body.',
  sha256: 'The SHA-256 of the body, in base64.',
  contentType: 'Whether the body is JSON or bytes.',

  clientId: 'A name that only one connection may hold at a time.',
  takeover: 'Ends the connection that holds clientId.',
  versions: 'The protocol versions that the client speaks. [1] by default.',
  session: 'The session that it belongs to.',
  connection: 'The transaction is rolled back when this connection ends.',
  timeoutMs: 'The transaction is rolled back after this long. 60000 by default.',
  expect: 'How many messages were staged. Any other count rolls the transaction back.',

  max: 'The most messages to return. 1 by default.',
  waitMs: 'How long to wait for a message. 0 by default.',
  leaseMs: 'How long a consumer has to settle a message.',
  consumer: 'The messages are released when this consumer is removed.',
  receipts: 'From a receive on this queue.',
  poll: 'A name for this receive, used once, under which a release can abandon it.',
  deadLetter: 'Makes dead letters at once. Not with delayMs.',
  reason: 'Kept as lastError, or with the dead letter.',

  countKeys: 'On a last-value queue, true adds keys to the answer. It reads up to 21,760 keys.',
  state: 'Only values in this state.',
  prefix: 'Only the keys that start so.',
  cursor: 'From the previous answer.',
  limit: 'The most items in the page. 100 by default.',
  all: 'Applies the request to all of them.',
  ids: 'Dead letter ids, instead of all.',

  lastValue: 'False makes a plain queue, which replaces nothing. Cannot change.',
  lastValueKey: 'The header that holds the key.',
  requireKey: 'Refuses keyless messages.',
  retain: "Keeps each key's latest value readable after its ack.",
  watch: 'Lets callers watch the values. It implies retain.',
  debounceMs: 'Delivers a key once it has been quiet this long.',
  maxDebounceMs: 'The longest wait for quiet.',
  strictOrder: 'One order for the whole queue. Cannot change.',
  batchOrderedSends:
    'Sends messages that keep one order to SQS ten in a call. Not for stock SQS consumers. Cannot change.',
  prioritized: 'Delivers by priority, in three bands. Not with strictOrder. Cannot change.',
  paused: 'May repeat what an answer said. Only pause and resume change it.',
  maxAttempts: 'After this many, the message is a dead letter.',
  retryDelayMs: 'The first backoff, which doubles with each attempt.',
  maxRetryDelayMs: 'The longest backoff.',
  deadLetterExpired: 'Keeps messages that expire in the queue as dead letters.',
  maxDepth: 'Past this many messages, a send is refused with queue_full.',
  separateBodies:
    'Writes a value of over 700 bytes once and not three times, and stores it for 15 days. Not with retain.',
  subscriptions: 'The queues that get the messages.',
  filter: 'Matches when each header that it names equals one of the values given.',
  selector: 'A condition on the headers, in the syntax of JMS. With a filter, both must match.',
};

const OF_A_QUEUE: Meanings = {
  connection:
    'The queue and its subscriptions are deleted when this connection ends. Cannot change.',
};

/** The fields that mean something else in one operation. */
export const OWN_MEANINGS: Partial<Record<OperationName, Meanings>> = {
  putQueue: OF_A_QUEUE,
  patchQueue: OF_A_QUEUE,
  watch: {
    cursor: 'From the previous answer with this prefix. Without it, every value comes first.',
    waitMs: 'How long to wait for a change. 0 by default.',
  },
  release: { poll: 'Abandons the receive of this name, so that it releases whatever it gets.' },
  listDeadLetters: { id: 'Only the dead letter with this deadLetterId. Not with cursor.' },
  listScheduled: { key: 'Only the messages of this key.' },
  cancelScheduled: {
    ids: 'Cancels every message that has one of these ids. Give one of ids, scheduleIds, key and all.',
    scheduleIds: 'Cancels exactly these listed messages.',
    key: 'Cancels the messages of this key.',
  },
};
