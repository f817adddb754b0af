import type { QueueOptions } from '../queue-options';
import type { Page, Progress } from './paging';

export interface PauseAnswer {
  /** While it is true, nothing is handed out. */
  readonly paused: boolean;
}

export interface QueueDefinition extends QueueOptions, PauseAnswer {
  readonly name: string;
  /** Set if CDK manages it, in which case the API cannot change it. */
  readonly managedBy?: string;
}

/** A definition with the queue's counts. */
export interface QueueStatus extends QueueDefinition {
  /** On a prioritized queue, that of the normal band. */
  readonly sqsUrl: string;
  /** The SQS queues of a prioritized queue's other bands. */
  readonly bandSqsUrls?: { readonly high: string; readonly low: string };
  /**
   * SQS's approximate count of visible messages. It includes keyless messages, a pointer for each
   * waiting key, and outdated pointers that no receive has deleted yet, such as those of withdrawn
   * and expired values. So it can be above the number of messages that will be delivered.
   */
  readonly waiting: number;
  /**
   * SQS's approximate count of hidden messages. Besides those that consumers hold, it includes those
   * that wait out a retry delay, a debounce or a pause, and outdated pointers that are still hidden.
   */
  readonly inFlight: number;
  /** On a prioritized queue, `waiting` for each band. A key whose priority rose is in several. */
  readonly waitingByBand?: {
    readonly high: number;
    readonly normal: number;
    readonly low: number;
  };
  /** With `countKeys`, on a last-value queue: how many keys are in each state. */
  readonly keys?: KeyCounts;
}

/**
 * Counts each key that has a value once, under the state that the list of values gives it. Keyless
 * messages, scheduled messages and dead letters are left out. So is an expired value, unless it is
 * in flight.
 */
export interface KeyCounts {
  /** Keys whose latest value is yet to be delivered, even if a consumer holds an older value. */
  readonly waiting: number;
  /** Keys whose latest value a consumer holds, under a lease that has not ended. */
  readonly inFlight: number;
  /** Keys whose latest value will be delivered again, after a nack, a release or a lease's end. */
  readonly retrying: number;
  /** On a queue with `retain`, keys whose latest value has been acked or made a dead letter. */
  readonly retained: number;
  /** If false, the broker stopped before it had read every key, and the counts are lower bounds. */
  readonly complete: boolean;
}

export interface QueuePage extends Page {
  readonly queues: QueueDefinition[];
}

export interface PurgeResult {
  /** How many messages were dropped. */
  readonly count: number;
  /** About how many SQS still holds. Those from before the purge are dropped when received. */
  readonly remaining: number;
}

export interface PurgeAnswer extends PurgeResult, Progress {}

export type FilterValue = string | number | boolean;

export interface Subscription {
  readonly queue: string;
  /** Each header named must equal its value, or one of its values. */
  readonly filter?: Readonly<Record<string, FilterValue | readonly FilterValue[]>>;
  /** A condition in the syntax of JMS, such as `price > 100`. With a filter, both must match. */
  readonly selector?: string;
}

export interface TopicOptions {
  readonly subscriptions: readonly Subscription[];
}

export interface TopicDefinition extends TopicOptions {
  readonly name: string;
  /** Set if CDK manages it, in which case the API cannot change it. */
  readonly managedBy?: string;
}

export interface TopicPage extends Page {
  readonly topics: TopicDefinition[];
}
