import type { DeadLettersQuery } from '../../api/requests/dead-letters';
import type { QueueQuery } from '../../api/requests/queues';
import type { CancelRequest, ScheduledQuery } from '../../api/requests/scheduled';
import type { KeyQuery, ValuesQuery, WatchRequest } from '../../api/requests/values';
import { listDeadLetters } from '../../broker/operations/dead-letters';
import { getQueue } from '../../broker/operations/queues';
import { cancelScheduled, listScheduled } from '../../broker/operations/scheduled';
import { getTopic } from '../../broker/operations/topics';
import { getValue, listValues, withdrawValue } from '../../broker/operations/values';
import { watch } from '../../broker/operations/watch';
import { noContent, ok, type Endpoints } from '../endpoint';

/** The admin function's routes for readers and senders. A `DirectClient` serves them too. */
export const contentEndpoints = {
  getQueue: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      ok(getQueue(broker, caller, path.queue, input as QueueQuery)),
  },
  getTopic: {
    serve: ({ broker, caller, path }) => ok(getTopic(broker, caller, path.topic)),
  },
  getValue: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      ok(getValue(broker, caller, path.queue, input as KeyQuery)),
  },
  withdrawValue: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      noContent(withdrawValue(broker, caller, path.queue, input as KeyQuery)),
  },
  listValues: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      ok(listValues(broker, caller, path.queue, input as ValuesQuery)),
  },
  watch: {
    reads: 'body',
    serve: ({ broker, caller, path, input }) =>
      ok(watch(broker, caller, path.queue, input as WatchRequest)),
  },
  listScheduled: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      ok(listScheduled(broker, caller, path.queue, input as ScheduledQuery)),
  },
  cancelScheduled: {
    reads: 'body',
    serve: ({ broker, caller, path, input }) =>
      ok(cancelScheduled(broker, caller, path.queue, input as CancelRequest)),
  },
  listDeadLetters: {
    reads: 'query',
    serve: ({ broker, caller, path, input }) =>
      ok(listDeadLetters(broker, caller, path.queue, input as DeadLettersQuery)),
  },
} satisfies Partial<Endpoints<'admin'>>;
