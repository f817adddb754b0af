import type { CancelAnswer, ScheduledAnswer, ScheduledPage } from '../../api/answers';
import { invalidRequest } from '../../api/errors';
import { assertUsableKey } from '../../api/key';
import { withLimitAsText } from '../../api/requests/paging';
import {
  cancelRequest,
  scheduledQuery,
  type CancelRequest,
  type ScheduledQuery,
} from '../../api/requests/scheduled';
import { validateNames, validateQuery, validateRequest } from '../../api/requests/validate';
import { cancelByIds, cancelListed, listScheduled as readScheduled } from '../admin/scheduled';
import { withLinks } from '../bodies/links';
import type { Broker } from '../context';
import type { Exact } from '../exact';
import { requireQueue } from '../queues';
import { cancelSchedules } from '../schedule/cancel';
import { listingsOf } from '../schedule/schedule';
import type { Caller } from './caller';
import { withBrokerErrors } from './failure';
import { pagingOf, toPageCursor } from './page-cursor';

export interface ExactScheduledPage extends Omit<ScheduledPage, 'messages'> {
  readonly messages: Exact<ScheduledAnswer>[];
}

export function listScheduled(
  broker: Broker,
  _caller: Caller,
  queueName: string,
  query: ScheduledQuery = {},
): Promise<ExactScheduledPage> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue: queueName });
    const { key, ...page } = validateQuery(scheduledQuery, withLimitAsText(query));
    if (key !== undefined) assertUsableKey(key, 'key');
    const queue = await requireQueue(broker, queueName);
    const paging = pagingOf(page, listingsOf(queue, key).prefix);
    const { items, next } = await readScheduled(broker, queue, { key, ...paging });
    return { messages: await withLinks(broker, queue, items), cursor: toPageCursor(next) };
  });
}

/** With `key` or `all` it stops at the caller's deadline, and then gives a cursor to go on from. */
export function cancelScheduled(
  broker: Broker,
  { deadline }: Caller,
  queueName: string,
  request: CancelRequest,
): Promise<CancelAnswer> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue: queueName });
    const { ids, scheduleIds, key, all, cursor } = validateRequest(cancelRequest, request);
    if ([ids, scheduleIds, key, all].filter((choice) => choice !== undefined).length !== 1) {
      throw invalidRequest('Exactly one of ids, scheduleIds, key and all: true is needed.');
    }
    if ((ids ?? scheduleIds) && cursor) throw invalidRequest('cursor needs key or all: true.');
    if (key !== undefined) assertUsableKey(key, 'key');
    const queue = await requireQueue(broker, queueName);
    if (ids) return { count: await cancelByIds(broker, queue, ids), done: true };
    if (scheduleIds) {
      return { count: await cancelSchedules(broker, queue, scheduleIds), done: true };
    }
    const { after } = pagingOf({ cursor }, listingsOf(queue, key).prefix);
    const { count, next } = await cancelListed(broker, queue, { key, after }, deadline);
    return { count, done: next === undefined, cursor: toPageCursor(next) };
  });
}
