import type {
  PauseAnswer,
  PurgeAnswer,
  PurgeResult,
  QueueDefinition,
  QueuePage,
  QueueStatus,
} from '../api/answers';
import type { QueueOptions } from '../api/queue-options';
import {
  CALL_OPTIONS,
  checkOptions,
  type CallOptions,
  type OptionKinds,
} from '../handling/options';
import { pagesOf } from './pages';
import type { Transport } from './transport';

/** Null puts an option back to its default. */
export type QueueChanges = { readonly [Name in keyof QueueOptions]?: QueueOptions[Name] | null };

export interface GetQueueOptions extends CallOptions {
  /**
   * On a last-value queue, adds `keys`: how many keys are in each state. The broker reads every key
   * for it, up to about 21,000, so it costs more than the counts that come from SQS.
   *
   * @default false
   */
  readonly countKeys?: boolean;
}

const GET_OPTIONS: OptionKinds<GetQueueOptions> = { ...CALL_OPTIONS, countKeys: 'boolean' };

/** Queue definitions. Those that CDK manages can be read, paused and purged, but not changed. */
export class Queues {
  constructor(private readonly transport: Transport) {}

  /** Creates the queue, or replaces all of its options. */
  put(
    queue: string,
    options: Partial<QueueOptions> = {},
    { signal }: CallOptions = {},
  ): Promise<QueueDefinition> {
    return this.transport.json('putQueue', { path: { queue }, body: options, signal });
  }

  patch(
    queue: string,
    changes: QueueChanges,
    { signal }: CallOptions = {},
  ): Promise<QueueDefinition> {
    return this.transport.json('patchQueue', { path: { queue }, body: changes, signal });
  }

  async get(queue: string, options: GetQueueOptions = {}): Promise<QueueStatus> {
    checkOptions(options, GET_OPTIONS);
    const query = { countKeys: options.countKeys ? 'true' : undefined };
    return this.transport.json('getQueue', { path: { queue }, query, signal: options.signal });
  }

  async *list({ signal }: CallOptions = {}): AsyncGenerator<QueueDefinition, void> {
    const pages = pagesOf<QueuePage>(this.transport, 'listQueues', { signal });
    for await (const { body } of pages) yield* body.queues;
  }

  /** Once this resolves, nothing more is handed out. Sends go on, and go on replacing. */
  pause(queue: string, { signal }: CallOptions = {}): Promise<PauseAnswer> {
    return this.transport.json('pause', { path: { queue }, signal });
  }

  resume(queue: string, { signal }: CallOptions = {}): Promise<PauseAnswer> {
    return this.transport.json('resume', { path: { queue }, signal });
  }

  /** Drops the queue's messages, in as many requests as that takes. */
  async purge(queue: string, { signal }: CallOptions = {}): Promise<PurgeResult> {
    let count = 0;
    let cursor: string | undefined;
    for (;;) {
      const call = { path: { queue }, body: { all: true, cursor }, signal };
      const round = await this.transport.json<PurgeAnswer>('purge', call);
      count += round.count;
      if (round.done) return { count, remaining: round.remaining };
      cursor = round.cursor;
    }
  }

  async delete(queue: string, { signal }: CallOptions = {}): Promise<void> {
    await this.transport.call('deleteQueue', { path: { queue }, signal });
  }
}
