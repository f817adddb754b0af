import type { PauseAnswer, QueueDefinition, QueuePage, QueueStatus } from '../../api/answers';
import { invalidRequest } from '../../api/errors';
import { resolveQueueOptions } from '../../api/queue-options';
import { cursorQuery, type CursorQuery } from '../../api/requests/paging';
import {
  patchQueueRequest,
  putQueueRequest,
  queueQuery,
  type PatchQueueRequest,
  type PutQueueRequest,
  type QueueQuery,
} from '../../api/requests/queues';
import { validateNames, validateQuery, validateRequest } from '../../api/requests/validate';
import { together } from '../../aws/parallel';
import { countKeys } from '../admin/count-keys';
import { pauseQueue, resumeQueue } from '../admin/pause';
import { sqsQueueOf, type Broker } from '../context';
import type { Saved } from '../definitions';
import { leaveTopics, putTemporaryQueue } from '../lifecycle/temporary-queues';
import { resolveQueue, type StoredQueue } from '../queue';
import * as queues from '../queue-changes';
import type { Caller } from './caller';
import { withBrokerErrors } from './failure';
import { pagingOf, toPageCursor } from './page-cursor';

export type { Saved };

export function listQueues(
  broker: Broker,
  _caller: Caller,
  query: CursorQuery = {},
): Promise<QueuePage> {
  return withBrokerErrors(broker, async () => {
    const { after } = pagingOf(validateQuery(cursorQuery, query));
    const { items, next } = await broker.queues.list(after);
    return { queues: items.map(describe), cursor: toPageCursor(next) };
  });
}

export function getQueue(
  broker: Broker,
  { deadline }: Caller,
  queue: string,
  query: QueueQuery = {},
): Promise<QueueStatus> {
  const work = async (): Promise<QueueStatus> => {
    validateNames({ queue });
    const wantsKeys = validateQuery(queueQuery, query).countKeys === 'true';
    const stored = await broker.queues.read(queue);
    if (!stored) throw broker.queues.notFound(queue);
    const found = resolveQueue(stored);
    const [depth, keys] = await together([
      sqsQueueOf(broker, found).depth(),
      wantsKeys && found.options.lastValue ? countKeys(broker, found, deadline) : undefined,
    ]);
    return {
      ...describe(stored),
      sqsUrl: stored.sqsUrl,
      bandSqsUrls: stored.bandSqsUrls,
      waiting: depth.visible,
      inFlight: depth.hidden,
      waitingByBand: depth.visibleByBand,
      keys,
    };
  };
  return withBrokerErrors(broker, work, queue);
}

/** Creates the queue, or sets all of its options. */
export function putQueue(
  broker: Broker,
  { owner }: Caller,
  queue: string,
  request: PutQueueRequest = {},
): Promise<Saved<QueueDefinition>> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue });
    const { paused, ...options } = withoutUndefined(validateRequest(putQueueRequest, request));
    await assertPausedAsGiven(broker, queue, paused);
    const { connection: id } = options;
    const { definition, created } = await (id === undefined
      ? queues.putQueue(broker, queue, options)
      : putTemporaryQueue(broker, { owner, id }, queue, options));
    return { definition: describe(definition), created };
  });
}

export function patchQueue(
  broker: Broker,
  _caller: Caller,
  queue: string,
  request: PatchQueueRequest,
): Promise<QueueDefinition> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue });
    const { paused, ...patch } = withoutUndefined(validateRequest(patchQueueRequest, request));
    await assertPausedAsGiven(broker, queue, paused ?? undefined);
    const { definition } = await queues.patchQueue(broker, queue, patch);
    return describe(definition);
  });
}

export function deleteQueue(broker: Broker, _caller: Caller, queue: string): Promise<void> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue });
    await leaveTopics(broker, await queues.deleteQueue(broker, queue));
  });
}

export function pause(broker: Broker, _caller: Caller, queue: string): Promise<PauseAnswer> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue });
    await pauseQueue(broker, queue);
    return { paused: true };
  });
}

export function resume(broker: Broker, { deadline }: Caller, queue: string): Promise<PauseAnswer> {
  return withBrokerErrors(broker, async () => {
    validateNames({ queue });
    await resumeQueue(broker, queue, deadline);
    return { paused: false };
  });
}

async function assertPausedAsGiven(broker: Broker, queue: string, paused?: boolean): Promise<void> {
  if (paused === undefined || paused === Boolean((await broker.queues.read(queue))?.paused)) return;
  const advice = `Leave it out, and use ${paused ? 'pause' : 'resume'} to change it.`;
  throw invalidRequest(
    `paused is ${paused}, but the queue is ${paused ? 'not ' : ''}paused. ${advice}`,
  );
}

function describe({ name, options, paused, managedBy }: StoredQueue): QueueDefinition {
  return { name, ...resolveQueueOptions(options), paused: paused === true, managedBy };
}

/** An option that is undefined was not given, and so must not overwrite the stored one. */
function withoutUndefined<Options extends object>(options: Options): Options {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given) as Options;
}
