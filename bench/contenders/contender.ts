import { randomUUID } from 'node:crypto';
import { times } from '../../lib/collections';
import { QUOTE } from '../support/operations';

export interface Update {
  readonly key: string;
  /** Rises with each update of the key. */
  readonly serial: number;
}

export type Handler = (update: Update) => Promise<void>;

/** One new, empty queue. */
export interface Channel {
  /** Resolves once all are accepted, by the contender's fastest way that keeps a key's order. */
  send(updates: readonly Update[]): Promise<void>;
  /** One request, and its answer. */
  sendOne(update: Update): Promise<void>;
  /** Starts a consumer that handles one message at a time, and acks it afterwards. */
  consume(handler: Handler): Promise<void>;
  close(): Promise<void>;
}

/** A broker that runs in another process. Each of `ways` is one way to use it. */
export interface Contender {
  readonly ways: Record<string, () => Promise<Channel>>;
  stop(): Promise<void>;
}

export function updatesOver(keys: number, count: number, firstSerial = 0): Update[] {
  return times(count, (index) => {
    const serial = firstSerial + index;
    return { key: `key-${serial % keys}`, serial, ...QUOTE };
  });
}

export function freshName(): string {
  return `bench-${randomUUID()}`;
}
