import * as z from 'zod/mini';
import { LIMITS } from '../limits';
import { cursor, fields, id, list, yes } from './fields';
import { limit, type PageQuery } from './paging';

export const deadLettersQuery = fields({ id: z.optional(id), cursor, limit });

export interface DeadLettersQuery extends PageQuery {
  /** Asks for the dead letter with this `deadLetterId` alone. */
  readonly id?: string;
}

/** Picks the dead letters to redrive or to discard. */
export const deadLettersRequest = fields({
  ids: z.optional(list(id, 1, LIMITS.requestReceipts)),
  all: z.optional(yes),
  cursor,
});

export type DeadLettersRequest = z.output<typeof deadLettersRequest>;
