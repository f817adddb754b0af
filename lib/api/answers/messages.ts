import type { Page, Progress } from './paging';

import type { LargeBodyLink } from './uploads';

/** The fields that `JSON.parse` could round, or that hold bytes. Each reader decodes them its way. */
export interface Payload {
  readonly headers: Readonly<Record<string, string | number | boolean>>;
  /** The sender's version, of up to 64 digits. */
  readonly version?: number;
  /** Any JSON value. */
  readonly body?: unknown;
  readonly bodyBase64?: string;
  /** In place of a body that travels through S3. */
  readonly largeBody?: LargeBodyLink;
}

/** What a message carries, wherever it is seen: delivered, as a value or as a dead letter. */
export interface MessageAnswer extends Payload {
  /** The same on every delivery. */
  readonly id: string;
  readonly key?: string;
  readonly group?: string;
  readonly priority: number;
  /** ISO 8601. */
  readonly sentAt: string;
  /** ISO 8601. */
  readonly expiresAt?: string;
}

export interface DeliveryAnswer extends MessageAnswer {
  /** Stands for this delivery, on this queue, in any process. */
  readonly receipt: string;
  /** Rises with each value of a key, so it serves as a fencing token. Last values only. */
  readonly sequence?: number;
  /** Tells stored messages apart, even if their ids repeat. Only where there is no `sequence`. */
  readonly entryId?: string;
  /** The length of the lease, as first granted. */
  readonly leaseMs: number;
  /** 1 on the first delivery. */
  readonly attempt: number;
  /** How many values this one replaced while they waited. */
  readonly replacedCount: number;
  /** Why the previous attempt at this value failed. */
  readonly lastError?: string;
}

export interface ReceiveAnswer {
  readonly messages: DeliveryAnswer[];
}

/** `lease_lost`: the message is no longer this consumer's, and nothing was done to it. */
export type SettleOutcome = 'ok' | 'lease_lost' | (string & {});

export interface SettleAnswer {
  readonly results: { readonly outcome: SettleOutcome | 'staged' }[];
}

export const VALUE_STATES = ['waiting', 'in-flight', 'retrying', 'retained'] as const;

export type ValueState = (typeof VALUE_STATES)[number] | (string & {});

/** A key's latest message. */
export interface ValueAnswer extends MessageAnswer {
  readonly key: string;
  readonly state: ValueState;
  /** Never falls in the order that a key's values are taken. */
  readonly sequence: number;
  /** How many times it has been delivered. */
  readonly attempt: number;
  /** How many values this one replaced. */
  readonly replacedCount: number;
  /** The reason given with the last nack. */
  readonly lastError?: string;
  /** ISO 8601. */
  readonly retryAt?: string;
}

export interface ValuePage extends Page {
  readonly values: ValueAnswer[];
}

export interface DeadLetterAnswer extends MessageAnswer {
  readonly deadLetterId: string;
  /**
   * `foreign` is a message that was sent straight to the SQS queue, and not through lastq.
   * `body_lost` is one whose large body is missing or damaged.
   * `invalid_event` is an event of which a source could not make a message.
   */
  readonly cause:
    | 'rejected'
    | 'max_attempts'
    | 'expired'
    | 'foreign'
    | 'body_lost'
    | 'invalid_event'
    | (string & {});
  readonly reason: string;
  readonly attempts: number;
  /** ISO 8601. */
  readonly deadAt: string;
  /** Set if a redrive would now drop it, because its key has been sent or withdrawn since. */
  readonly superseded?: true;
}

export interface DeadLetterPage extends Page {
  readonly messages: DeadLetterAnswer[];
}

export interface DeadLetterResult {
  readonly deadLetterId: string;
  readonly outcome:
    'redriven' | 'discarded' | 'superseded' | 'not_found' | 'too_large' | (string & {});
}

export interface DeadLetterResults extends Progress {
  readonly results: DeadLetterResult[];
}
