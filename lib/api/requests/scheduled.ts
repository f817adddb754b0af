import * as z from 'zod/mini';
import { LIMITS } from '../limits';
import { cursor, fields, id, list, text, yes } from './fields';
import { limit, type PageQuery } from './paging';

export const scheduledQuery = fields({ key: z.optional(text), cursor, limit });

/** Picks the scheduled messages to cancel. */
export const cancelRequest = fields({
  ids: z.optional(list(id, 1, LIMITS.requestReceipts)),
  scheduleIds: z.optional(list(id, 1, LIMITS.requestReceipts)),
  key: z.optional(text),
  all: z.optional(yes),
  cursor,
});

export interface ScheduledQuery extends PageQuery {
  readonly key?: string;
}

export type CancelRequest = z.output<typeof cancelRequest>;
