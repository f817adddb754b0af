import type { CancelAnswer, ScheduledAnswer } from '../api/answers';
import { LIMITS } from '../api/limits';
import { inChunks } from '../collections';
import { LastqError, withEffect } from '../handling/errors';
import type { Decoded } from '../handling/incoming';
import { checkOptions, type CallOptions } from '../handling/options';
import type { Outbox } from './outbox';
import { READ_OPTIONS, listMessages, type MayLoseBody, type ReadOptions } from './stored-messages';
import type { Transport } from './transport';

/** A message that is not due yet. */
export interface ScheduledMessage<Body = unknown>
  extends Decoded<ScheduledAnswer, Body>, MayLoseBody {}

export interface ListScheduledOptions extends ReadOptions {
  /** Only the messages of this key. */
  readonly key?: string;
  /** How many to fetch at a time, from 1 to 100. */
  readonly pageSize?: number;
}

/** Scheduled messages by their ids or their `scheduleId`s, those of one key, or every one of the queue. */
export type ScheduledChoice =
  | { readonly ids: readonly string[] }
  | { readonly scheduleIds: readonly string[] }
  | { readonly key: string }
  | { readonly all: true };

export interface CancelResult {
  /** How many messages were cancelled. None of them is ever delivered. */
  readonly count: number;
}

/** The messages that were sent with `deliverAt` or `delayMs`, until they are due. */
export class Scheduled {
  constructor(
    private readonly transport: Transport,
    private readonly outbox: Outbox,
  ) {}

  /** Soonest first. */
  list<Body = unknown>(
    queue: string,
    options: ListScheduledOptions = {},
  ): AsyncGenerator<ScheduledMessage<Body>, void> {
    checkOptions(options, { ...READ_OPTIONS, key: 'other', pageSize: 'other' });
    const call = { path: { queue }, query: { key: options.key, limit: options.pageSize } };
    return listMessages(this.transport, 'listScheduled', call, options);
  }

  /** In call order with this client's sends to the queue, and in as many requests as it takes. */
  async cancel(
    queue: string,
    which: ScheduledChoice,
    { signal }: CallOptions = {},
  ): Promise<CancelResult> {
    const requests = requestsOf(which);
    const cancelAll = async (): Promise<CancelResult> => {
      let count = 0;
      try {
        for (const request of requests) {
          let round: CancelAnswer | undefined;
          while (!round?.done) {
            const call = { path: { queue }, body: { ...request, cursor: round?.cursor }, signal };
            round = await this.transport.json<CancelAnswer>('cancelScheduled', call);
            count += round.count;
          }
        }
      } catch (error) {
        throw count > 0 && error instanceof LastqError ? withEffect(error, true) : error;
      }
      return { count };
    };
    return this.outbox.laneOf({ queue }).inTurn(cancelAll, signal);
  }
}

/** A choice that is malformed goes as it is, for the broker to refuse by name. */
function requestsOf(which: ScheduledChoice): object[] {
  const choice: Record<string, unknown> = { ...which };
  const field = choice.scheduleIds ? 'scheduleIds' : 'ids';
  const ids = choice[field];
  if (!Array.isArray(ids)) return [choice];
  return inChunks(ids, LIMITS.requestReceipts).map((chunk) => ({ ...choice, [field]: chunk }));
}
