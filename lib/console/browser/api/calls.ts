import type * as Answers from '../../../api/answers';
import { elementsOf, membersOf } from '../../../json';
import type { ConsoleOperation } from '../../operations';
import { hasCode, request, type Call } from './request';

export type Queue = Answers.QueueStatus;

/** `body`, `headers` and `version` stay JSON text, as the broker wrote it, so no digit is lost. */
type AsText<Answer> = Omit<Answer, TextField> & { readonly [Field in TextField]?: string };
type TextField = Exclude<keyof Answers.Payload, 'largeBody'>;

export type Message = AsText<Answers.MessageAnswer>;
export type Value = AsText<Answers.ValueAnswer>;
export type DeadLetter = AsText<Answers.DeadLetterAnswer>;
export type Scheduled = AsText<Answers.ScheduledAnswer>;
export type AnyMessage = Message & Partial<Value & DeadLetter & Scheduled>;

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly cursor?: string;
}

export async function listNames(kind: 'queues' | 'topics', signal: AbortSignal): Promise<string[]> {
  const operation = kind === 'queues' ? 'listQueues' : 'listTopics';
  const names: string[] = [];
  let cursor: string | undefined;
  do {
    const call = { query: { cursor }, signal };
    const page = await ask<Answers.QueuePage & Answers.TopicPage>(operation, call);
    names.push(...page[kind].map(({ name }) => name));
    cursor = page.cursor;
  } while (cursor);
  return names;
}

export function getQueue(call: Call): Promise<Queue> {
  return ask('getQueue', call);
}

export function getTopic(call: Call): Promise<Answers.TopicDefinition> {
  return ask('getTopic', call);
}

export async function listValues(call: Call): Promise<Page<Value>> {
  return pageOf(await request('listValues', call), 'values');
}

export async function listDeadLetters(call: Call): Promise<Page<DeadLetter>> {
  return pageOf(await request('listDeadLetters', call), 'messages');
}

export async function listScheduled(call: Call): Promise<Page<Scheduled>> {
  return pageOf(await request('listScheduled', call), 'messages');
}

export async function findValue(name: string, key: string): Promise<Value | undefined> {
  try {
    return messageOf<Value>(await request('getValue', { name, query: { key } }));
  } catch (error) {
    if (hasCode(error, 'value_not_found')) return undefined;
    throw error;
  }
}

export async function findDeadLetter(name: string, id: string): Promise<DeadLetter | undefined> {
  return (await listDeadLetters({ name, query: { id } })).items[0];
}

export function watchValues(call: Call): Promise<Answers.WatchAnswer> {
  return ask('watch', call);
}

export function send(name: string, body: string): Promise<Answers.SendResult> {
  return ask('sendToQueue', { name, body });
}

export function resolveDeadLetters(
  verb: 'redrive' | 'discard',
  name: string,
  ids: readonly string[],
): Promise<Answers.DeadLetterResults> {
  return ask(verb, { name, body: JSON.stringify({ ids }) });
}

export function cancelScheduled(
  name: string,
  scheduleIds: readonly string[],
): Promise<Answers.CancelAnswer> {
  return ask('cancelScheduled', { name, body: JSON.stringify({ scheduleIds }) });
}

export function pauseOrResume(
  verb: 'pause' | 'resume',
  name: string,
): Promise<Answers.PauseAnswer> {
  return ask(verb, { name });
}

async function ask<Answer>(operation: ConsoleOperation, call: Call): Promise<Answer> {
  return JSON.parse(await request(operation, call)) as Answer;
}

function pageOf<Item extends Message>(json: string, list: string): Page<Item> {
  const members = membersOf(json);
  const cursor = members.get('cursor');
  return {
    items: elementsOf(members.get(list) ?? '[]').map(messageOf<Item>),
    cursor: cursor && (JSON.parse(cursor) as string),
  };
}

function messageOf<Item extends Message>(json: string): Item {
  const members = membersOf(json);
  return {
    ...(JSON.parse(json) as Item),
    body: members.get('body'),
    headers: members.get('headers'),
    version: members.get('version'),
  };
}
