import type { MessageAnswer } from '../api/answers';
import { RawJson, membersOf, scalarText, stringifyJson } from '../json';
import { toInstant } from '../time';
import type { StoredBody } from './bodies/stored-body';
import type { Exact } from './exact';
import { FIRST_FORMAT, LARGE_BODY_FORMAT } from './format';

export interface Message {
  readonly id: string;
  readonly key?: string;
  readonly group?: string;
  /** Decimal digits. */
  readonly version?: string;
  readonly priority: number;
  readonly sentAt: number;
  readonly expiresAt?: number;
  /** JSON text. */
  readonly headers: string;
  /** JSON text. */
  readonly body?: string;
  readonly bodyBase64?: string;
  readonly largeBody?: StoredBody;
  /** How many values the sender folded into this one. It is counted, not stored. */
  readonly replaces?: number;
  /** A digest of the sender's line. It chooses the SQS group, and is not delivered. */
  readonly line?: string;
  /** It withdraws its key's value, and is never delivered itself. */
  readonly withdraw?: true;
}

export function hasExpired(message: Pick<Message, 'expiresAt'>, now: number): boolean {
  return message.expiresAt !== undefined && message.expiresAt <= now;
}

function raw(json: string | undefined): RawJson | undefined {
  return json === undefined ? undefined : new RawJson(json);
}

/** The one JSON form of a message: in answers, in slots, in dead letters and in SQS. */
export function messageFields(message: Message): Exact<MessageAnswer> {
  return {
    id: message.id,
    key: message.key,
    group: message.group,
    version: raw(message.version),
    priority: message.priority,
    sentAt: toInstant(message.sentAt),
    expiresAt: message.expiresAt === undefined ? undefined : toInstant(message.expiresAt),
    headers: new RawJson(message.headers),
    body: raw(message.body),
    bodyBase64: message.bodyBase64,
    largeBody: message.largeBody,
  };
}

export function encodeMessage(message: Message): string {
  return stringifyJson(messageFields(message));
}

const LEADING_ID = /^\{"id":("(?:[^"\\]|\\.)*")/;

/** `encodeMessage` writes the id first, so the body need not be read for it. */
export function decodeMessageId(json: string): string {
  return scalarText(LEADING_ID.exec(json)?.[1] as string);
}

const TIMES = /,"sentAt":"[^"]+"(?:,"expiresAt":"([^"]+)")?/;

/** `encodeMessage` writes the times before the headers and the body, so neither need be read. */
export function decodeExpiry(json: string): Pick<Message, 'expiresAt'> {
  const expiresAt = TIMES.exec(json)?.[1];
  return { expiresAt: expiresAt === undefined ? undefined : Date.parse(expiresAt) };
}

/** The lowest format of a slot, an SQS message or a dead letter that holds this message. */
export function formatFor({ largeBody }: Message): number {
  return largeBody ? LARGE_BODY_FORMAT : FIRST_FORMAT;
}

/** The large body of an encoded message. Most messages need not be parsed for the answer. */
export function largeBodyIn(json: string | undefined): StoredBody | undefined {
  return json?.includes('"largeBody":') ? decodeMessage(json).largeBody : undefined;
}

export function decodeMessage(json: string): Message {
  const members = membersOf(json);
  const text = (name: string): string | undefined => {
    const member = members.get(name);
    return member === undefined ? undefined : (JSON.parse(member) as string);
  };
  const expiresAt = text('expiresAt');
  const largeBody = members.get('largeBody');
  return {
    id: text('id') as string,
    key: text('key'),
    group: text('group'),
    version: members.get('version'),
    priority: Number(members.get('priority')),
    sentAt: Date.parse(text('sentAt') as string),
    expiresAt: expiresAt === undefined ? undefined : Date.parse(expiresAt),
    headers: members.get('headers') ?? '{}',
    body: members.get('body'),
    bodyBase64: text('bodyBase64'),
    largeBody: largeBody === undefined ? undefined : (JSON.parse(largeBody) as StoredBody),
  };
}
