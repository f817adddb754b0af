import { BrokerError, invalidRequest, quote } from '../../api/errors';
import { assertUsableKey } from '../../api/key';
import { ARTEMIS_KEY_HEADER } from '../../api/key-header';
import { mapParallel } from '../../aws/parallel';
import { groupBy } from '../../collections';
import { scalarText } from '../../json';
import type { Broker } from '../context';
import type { Message } from '../message';
import { assertLastValue, type Queue, type QueueRef } from '../queue';
import { openQueue } from '../queues';
import type { Destination, CheckedMessage } from './checked-message';
import { routerOf, type Router } from './topic-router';

/** A message's key and expiry on one queue, which depend on that queue's options. */
export interface QueueCopy {
  readonly queue: QueueRef;
  readonly key?: string;
  readonly expiresAt?: number;
  /** Whether it goes into its key's slot, as opposed to travelling whole. */
  readonly inSlot: boolean;
  /** Set for a topic's temporary queue, whose end must not roll the publisher back. */
  readonly isOptional?: true;
}

/** A message that its queues have accepted. This is what a transaction stores. */
export interface RoutedMessage {
  readonly message: Message;
  readonly targets: readonly QueueCopy[];
  readonly dueAt?: number;
  readonly cancelScheduled?: true;
}

/** Finds each message's queues and applies their options. Refuses all if any queue refuses one. */
export async function route(
  broker: Broker,
  messages: readonly CheckedMessage[],
): Promise<RoutedMessage[]> {
  const routers = new Map<string, Router>();
  const byDestination = groupBy(messages, ({ destination }) => nameOf(destination));
  await mapParallel(byDestination, async ([{ destination }]) => {
    routers.set(nameOf(destination), await routerFor(broker, destination));
  });
  const entries = messages.map((checked) => {
    const pickQueues = routers.get(nameOf(checked.destination)) as Router;
    return routedMessageOf(checked, pickQueues(checked));
  });
  return refuseMixedVersions(entries);
}

/** Like `route`, for messages to one queue whose definition the caller has already read. */
export function routeTo(queue: Queue, messages: readonly CheckedMessage[]): RoutedMessage[] {
  return refuseMixedVersions(messages.map((checked) => routedMessageOf(checked, [queue])));
}

export function nameOf(destination: Destination): string {
  return 'queue' in destination ? `queue#${destination.queue}` : `topic#${destination.topic}`;
}

/** A slot's values become one write, which is ordered either by version or by time. */
export function findMixedVersions(entries: readonly RoutedMessage[]): BrokerError | undefined {
  if (entries.every(({ message }) => message.version === undefined)) return undefined;
  const isVersioned = new Map<string, boolean>();
  for (const { message, targets } of entries) {
    for (const { queue, key } of targets.filter(({ inSlot }) => inSlot)) {
      const slotName = `${queue.id}#${key}`;
      const hasVersion = message.version !== undefined;
      if (isVersioned.get(slotName) === !hasVersion) {
        const problem = `Some values of the key ${quote(key)} have a version and some have none`;
        return new BrokerError('mixed_versions', `${problem}. Give all of them one, or none.`);
      }
      isVersioned.set(slotName, hasVersion);
    }
  }
  return undefined;
}

function refuseMixedVersions(entries: RoutedMessage[]): RoutedMessage[] {
  const refusal = findMixedVersions(entries);
  if (refusal) throw refusal;
  return entries;
}

export async function routerFor(broker: Broker, destination: Destination): Promise<Router> {
  if ('topic' in destination) return routerOf(broker, destination.topic);
  const queues = [await openQueue(broker, destination.queue)];
  return () => queues;
}

function routedMessageOf(checked: CheckedMessage, queues: readonly Queue[]): RoutedMessage {
  const { message, dueAt, cancelScheduled } = checked;
  const targets = message.withdraw
    ? slotsToWithdraw(checked, queues)
    : queues.map((queue) => copyFor(checked, queue));
  assertKeyedWhereNeeded(checked, targets);
  return { message, targets, dueAt, cancelScheduled };
}

/** A topic's queues skip a withdrawal if they find no key in it. The plain ones only cancel schedules. */
function slotsToWithdraw(checked: CheckedMessage, queues: readonly Queue[]): QueueCopy[] {
  if ('queue' in checked.destination) queues.forEach(assertLastValue);
  const copies = queues
    .filter(({ options }) => options.lastValue || checked.cancelScheduled)
    .map((queue) => ({
      queue: { name: queue.name, id: queue.id },
      key: resolveKey(checked, queue),
      inSlot: queue.options.lastValue,
      isOptional: isOptional(checked, queue),
    }));
  assertKeyedWhereNeeded(checked, copies);
  return copies.filter(({ key }) => key !== undefined);
}

function copyFor(checked: CheckedMessage, queue: Queue): QueueCopy {
  const key = resolveKey(checked, queue);
  const inSlot = key !== undefined && queue.options.lastValue;
  if (key === undefined) assertFitToBeKeyless(checked, queue);
  else assertFitToBeKeyed(checked, queue);

  const { sentAt, expiresAt } = checked.message;
  const ttlMs = checked.ttlMs ?? queue.options.ttlMs;
  return {
    queue: { name: queue.name, id: queue.id },
    key,
    expiresAt: expiresAt ?? (ttlMs ? (checked.dueAt ?? sentAt) + ttlMs : undefined),
    inSlot,
    isOptional: isOptional(checked, queue),
  };
}

function isOptional({ destination }: CheckedMessage, { options }: Queue): true | undefined {
  return ('topic' in destination && options.connection !== undefined) || undefined;
}

function resolveKey(
  { message, headers, path }: CheckedMessage,
  { options }: Queue,
): string | undefined {
  const keyIn = (name: string | undefined): string | undefined => {
    const json = name === undefined ? undefined : headers.get(name);
    if (json === undefined) return undefined;
    const key = scalarText(json);
    assertUsableKey(key, `${path}headers.${name}`);
    return key;
  };
  const headerKey = keyIn(options.lastValueKey);
  if (message.key !== undefined && headerKey !== undefined && message.key !== headerKey) {
    throw new BrokerError(
      'key_mismatch',
      `${path}key is ${quote(message.key)}, but the header ${quote(options.lastValueKey)}, ` +
        `which holds the queue's key, is ${quote(headerKey)}.`,
    );
  }
  return message.key ?? headerKey ?? keyIn(ARTEMIS_KEY_HEADER);
}

function assertFitToBeKeyless({ message, path }: CheckedMessage, { name, options }: Queue): void {
  if (options.requireKey) {
    const header = options.lastValueKey ? ` or the header ${quote(options.lastValueKey)}` : '';
    const requirement = `the queue ${quote(name)} requires a key${header}`;
    throw new BrokerError('key_required', `${path}key is missing, and ${requirement}.`);
  }
  if ((message.body ?? message.bodyBase64 ?? message.largeBody) === undefined) {
    throw invalidRequest(
      `${path}body is missing; a message without a key needs body or bodyBase64.`,
    );
  }
}

/** Through a topic, one subscription may find a key in a header where another finds none. */
function assertKeyedWhereNeeded(
  { message, path, cancelScheduled, ifSequence }: CheckedMessage,
  targets: readonly QueueCopy[],
): void {
  const needKey = { withdraw: message.withdraw, cancelScheduled, ifSequence };
  const field =
    Object.entries(needKey).find(([, value]) => value !== undefined)?.[0] ?? slotFieldOf(message);
  const isKeyless = targets.length > 0 && targets.every(({ key }) => key === undefined);
  if (field && isKeyless)
    throw invalidRequest(`${path}${field} needs a key, and the message has none.`);
}

function assertFitToBeKeyed({ message, path, destination }: CheckedMessage, queue: Queue): void {
  // Senders in a line are JMS clients, which cannot know that a queue finds a key in a header.
  if (message.group !== undefined && message.line === undefined) {
    throw invalidRequest(
      `${path}group cannot go with a key: a key's messages are ordered already.`,
    );
  }
  // Through a topic, version and replaces are allowed: another of its queues may be last-value.
  const field =
    queue.options.lastValue || 'topic' in destination ? undefined : slotFieldOf(message);
  if (field) {
    throw invalidRequest(
      `${path}${field} needs a last-value queue, and ${quote(queue.name)} is plain.`,
    );
  }
}

function slotFieldOf({ version, replaces }: Message): string | undefined {
  if (version !== undefined) return 'version';
  return replaces ? 'replaces' : undefined;
}

/** The copies that are written to their queues, as opposed to only cancelling schedules there. */
export function writtenCopies({ message, targets }: RoutedMessage): readonly QueueCopy[] {
  return message.withdraw ? targets.filter(({ inSlot }) => inSlot) : targets;
}
