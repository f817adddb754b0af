import type { DeadLetterAnswer, DeadLetterResult, DeadLetterResults } from '../api/answers';
import { LIMITS } from '../api/limits';
import { LastqError } from '../handling/errors';
import type { Decoded } from '../handling/incoming';
import { checkOptions, type CallOptions } from '../handling/options';
import { READ_OPTIONS, listMessages, type MayLoseBody, type ReadOptions } from './stored-messages';
import type { Transport } from './transport';

export interface DeadLetter<Body = unknown>
  extends Omit<Decoded<DeadLetterAnswer, Body>, 'reason'>, MayLoseBody {
  readonly reason?: string;
}

/** Dead letters by their `deadLetterId`, or every one of the queue. */
export type DeadLetterChoice = readonly string[] | 'all';

export class DeadLetters {
  constructor(private readonly transport: Transport) {}

  list<Body = unknown>(
    queue: string,
    options: ReadOptions = {},
  ): AsyncGenerator<DeadLetter<Body>, void> {
    checkOptions(options, READ_OPTIONS);
    return listMessages(this.transport, 'listDeadLetters', { path: { queue } }, options);
  }

  /** Puts them back in the queue. One whose key has had a newer value is `superseded`. */
  redrive(
    queue: string,
    which: DeadLetterChoice,
    options?: CallOptions,
  ): Promise<DeadLetterResult[]> {
    return this.apply('redrive', queue, which, options);
  }

  discard(
    queue: string,
    which: DeadLetterChoice,
    options?: CallOptions,
  ): Promise<DeadLetterResult[]> {
    return this.apply('discard', queue, which, options);
  }

  private async apply(
    operation: 'redrive' | 'discard',
    queue: string,
    which: DeadLetterChoice,
    { signal }: CallOptions = {},
  ): Promise<DeadLetterResult[]> {
    if (which !== 'all' && !Array.isArray(which)) {
      throw new LastqError('invalid_option', "Choose dead letters by an array of ids, or 'all'.");
    }
    const results: DeadLetterResult[] = [];
    const post = async (body: object): Promise<DeadLetterResults> => {
      const progress = await this.transport.json<DeadLetterResults>(operation, {
        path: { queue },
        body,
        signal,
      });
      results.push(...progress.results);
      return progress;
    };
    if (which === 'all') {
      let progress = await post({ all: true });
      while (!progress.done) progress = await post({ all: true, cursor: progress.cursor });
      return results;
    }
    // Results come in the order of the ids, and stop where the broker ran out of time.
    while (results.length < which.length) {
      const ids = which.slice(results.length, results.length + LIMITS.requestReceipts);
      if ((await post({ ids })).results.length === 0) {
        const message = 'The answer has no result for any of the dead letters.';
        throw new LastqError('unexpected_response', message, { mayHaveApplied: true });
      }
    }
    return results;
  }
}
