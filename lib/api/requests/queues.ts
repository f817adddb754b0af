import * as z from 'zod/mini';
import type { QueueOptions } from '../queue-options';
import { QUEUE_OPTION_RANGES } from '../ranges';
import { fields, flag, id, integer, name, type Schema } from './fields';

/** An answer has `paused` beside the options, so a request may repeat it. It cannot change it. */
type QueueFields = QueueOptions & { readonly paused: boolean };

export type PutQueueRequest = Partial<QueueFields>;

/** Null puts an option back to its default. */
export type PatchQueueRequest = {
  readonly [Name in keyof QueueFields]?: QueueFields[Name] | null;
};

const OPTIONS: Record<keyof QueueFields, Schema> = {
  lastValue: flag,
  lastValueKey: id,
  requireKey: flag,
  retain: flag,
  watch: flag,
  debounceMs: integer(QUEUE_OPTION_RANGES.debounceMs),
  maxDebounceMs: integer(QUEUE_OPTION_RANGES.maxDebounceMs),
  strictOrder: flag,
  batchOrderedSends: flag,
  prioritized: flag,
  leaseMs: integer(QUEUE_OPTION_RANGES.leaseMs),
  maxAttempts: integer(QUEUE_OPTION_RANGES.maxAttempts),
  retryDelayMs: integer(QUEUE_OPTION_RANGES.retryDelayMs),
  maxRetryDelayMs: integer(QUEUE_OPTION_RANGES.maxRetryDelayMs),
  ttlMs: integer(QUEUE_OPTION_RANGES.ttlMs),
  deadLetterExpired: flag,
  maxDepth: integer(QUEUE_OPTION_RANGES.maxDepth),
  separateBodies: flag,
  connection: name,
  paused: flag,
};

function optionsSchema<Options>(wrap: (option: Schema) => Schema): Schema<Options> {
  const shape = Object.entries(OPTIONS).map(([option, schema]) => [option, wrap(schema)] as const);
  return fields(Object.fromEntries(shape)) as Schema as Schema<Options>;
}

export const putQueueRequest = optionsSchema<PutQueueRequest>(z.optional);
export const patchQueueRequest = optionsSchema<PatchQueueRequest>(z.nullish);

export const queueQuery = fields({
  countKeys: z.optional(z.enum(['true', 'false'], 'true or false')),
});

export type QueueQuery = z.output<typeof queueQuery>;
