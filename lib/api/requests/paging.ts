import * as z from 'zod/mini';
import { cursor, fields, matching } from './fields';

export interface CursorQuery {
  /** From the previous page. */
  readonly cursor?: string;
}

export interface PageQuery extends CursorQuery {
  /** From 1 to 100. A query string gives it as digits. */
  readonly limit?: number | string;
}

export const limit = z.optional(matching(/^(100|[1-9]\d?)$/, 'a whole number from 1 to 100'));

export const cursorQuery = fields({ cursor });

/** The schemas describe a query string, where `limit` is text. */
export function withLimitAsText(query: PageQuery): PageQuery {
  return typeof query.limit === 'number' ? { ...query, limit: String(query.limit) } : query;
}
