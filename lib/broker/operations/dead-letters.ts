import * as z from 'zod/mini';
import type { DeadLetterAnswer, DeadLetterPage, DeadLetterResults } from '../../api/answers';
import { invalidRequest } from '../../api/errors';
import {
  deadLettersQuery,
  deadLettersRequest,
  type DeadLettersQuery,
  type DeadLettersRequest,
} from '../../api/requests/dead-letters';
import { fields } from '../../api/requests/fields';
import { withLimitAsText } from '../../api/requests/paging';
import { validateNames, validateQuery, validateRequest } from '../../api/requests/validate';
import { resolveDeadLetters } from '../admin/dead-letters';
import { listDeadLetters as readDeadLetters } from '../admin/list-dead-letters';
import { withLinks } from '../bodies/links';
import type { Broker } from '../context';
import type { Exact } from '../exact';
import { requireQueue } from '../queues';
import type { Caller } from './caller';
import { withBrokerErrors } from './failure';
import { progressOf, sortKey, startedAt, toJobCursor, type Job } from './job-cursor';
import { pagingOf, toPageCursor } from './page-cursor';

export interface ExactDeadLetterPage extends Omit<DeadLetterPage, 'messages'> {
  readonly messages: Exact<DeadLetterAnswer>[];
}

/** What the cursor of a redrive or a discard may hold. */
const deadLetterProgress = fields({ startedAt, after: z.optional(sortKey) });

export function listDeadLetters(
  broker: Broker,
  _caller: Caller,
  queueName: string,
  query: DeadLettersQuery = {},
): Promise<ExactDeadLetterPage> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue: queueName });
    const { id, ...page } = validateQuery(deadLettersQuery, withLimitAsText(query));
    if (id !== undefined && page.cursor) {
      throw invalidRequest('id names one dead letter, so it cannot go with cursor.');
    }
    const paging = pagingOf(page);
    const queue = await requireQueue(broker, queueName);
    const { items, next } = await readDeadLetters(broker, queue, { id, ...paging });
    return { messages: await withLinks(broker, queue, items), cursor: toPageCursor(next) };
  });
}

export function redrive(
  broker: Broker,
  caller: Caller,
  queue: string,
  request: DeadLettersRequest,
): Promise<DeadLetterResults> {
  return withBrokerErrors(broker, () => resolve(broker, caller, queue, 'redrive', request), queue);
}

export function discard(
  broker: Broker,
  caller: Caller,
  queue: string,
  request: DeadLettersRequest,
): Promise<DeadLetterResults> {
  return withBrokerErrors(broker, () => resolve(broker, caller, queue, 'discard', request), queue);
}

async function resolve(
  broker: Broker,
  { deadline }: Caller,
  queue: string,
  action: 'redrive' | 'discard',
  request: DeadLettersRequest,
): Promise<DeadLetterResults> {
  validateNames({ queue });
  const { ids, all, cursor } = validateRequest(deadLettersRequest, request);
  if ((ids === undefined) === (all === undefined)) {
    throw invalidRequest('Either ids or all: true is needed, but not both.');
  }
  if (ids && cursor) {
    const advice = 'With ids, send again those that have no result.';
    throw invalidRequest(`cursor needs all: true. ${advice}`);
  }
  const job: Job = { name: action, queue: await requireQueue(broker, queue) };
  const from = progressOf(job, deadLetterProgress, cursor) ?? { startedAt: broker.runtime.now() };
  const step = { action, ids, deadline, ...from };
  // Any other field of the result says how far the job got, and the next request gets it back.
  const { results, done, ...reached } = await resolveDeadLetters(broker, job.queue, step);
  const next = all && !done ? { ...from, ...reached } : undefined;
  return { results, done, cursor: toJobCursor(job, next) };
}
