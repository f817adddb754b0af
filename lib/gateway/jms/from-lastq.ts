import type { MessageAnswer } from '../../api/answers';
import { ARTEMIS_KEY_HEADER } from '../../api/key-header';
import type { Exact } from '../../broker/operations';
import { membersOf, scalarText } from '../../json';
import { isReadableByJava, parseDestination, type Destination } from './destination';
import {
  ARTEMIS_GROUP_PROPERTY,
  DETAILS_HEADER,
  JMS_HEADERS,
  readDetails,
  toLabel,
  type JmsDetails,
} from './headers';
import type { Body, JmsMessage, Value, Values } from './message';
import { readScalar } from './scalars';
import { isStorableTime } from './timing';
import { readTypedJson } from './typed-json';

/** The JSON text of each header. */
type Headers = Map<string, string>;

const IS_PERSISTENT = new Map([
  ['PERSISTENT', true],
  ['NON_PERSISTENT', false],
]);

/**
 * A large body must have been put in `body` or `bodyBase64`. This never throws, whatever the
 * sender wrote: a JMS header that is not in its proper form is left as an ordinary property.
 */
export function fromLastq(
  stored: Exact<MessageAnswer>,
  destination: Destination,
): JmsMessage & { readonly id: string } {
  const headers = membersOf(stored.headers.text);
  const details = readDetails(take(headers, DETAILS_HEADER, String));
  const id = take(headers, JMS_HEADERS.id, String);
  const persistent = take(headers, JMS_HEADERS.deliveryMode, (text) => IS_PERSISTENT.get(text));
  const timestamp = take(headers, JMS_HEADERS.timestamp, toTime) ?? Date.parse(stored.sentAt);
  const correlationId = take(headers, JMS_HEADERS.correlationId, String);
  const type = take(headers, JMS_HEADERS.type, String);
  const replyTo = take(headers, JMS_HEADERS.replyTo, toReplyTo);
  const groupId = take(headers, JMS_HEADERS.groupId, String) ?? groupOf(stored, headers);
  const groupSequence = take(headers, JMS_HEADERS.groupSequence, toInt);

  // A sender that is not the gateway may have put the key in no header.
  if (persistent === undefined && stored.key !== undefined && !headers.has(ARTEMIS_KEY_HEADER)) {
    headers.set(ARTEMIS_KEY_HEADER, JSON.stringify(stored.key));
  }
  return {
    // A program that forwards a message may copy its headers, and with them another message's id.
    id: id !== undefined && toLabel(id) === stored.id ? id : stored.id,
    destination,
    body: readBody(stored, details),
    properties: readProperties(headers, details),
    persistent: persistent ?? true,
    priority: stored.priority,
    timestamp: timestamp || undefined,
    expiration: readExpiration(stored, details),
    correlationId,
    replyTo,
    type,
    groupId,
    groupSequence,
  };
}

/** Removes the header, unless `read` makes nothing of it. */
function take<Field>(
  headers: Headers,
  name: string,
  read: (text: string) => Field | undefined,
): Field | undefined {
  const json = headers.get(name);
  const field = json === undefined ? undefined : read(scalarText(json));
  if (field !== undefined) headers.delete(name);
  return field;
}

function toTime(text: string): number | undefined {
  return /^-?\d+$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}

function toInt(text: string): number | undefined {
  const number = toTime(text);
  return number !== undefined && number === (number | 0) ? number : undefined;
}

function toReplyTo(text: string): Destination | undefined {
  const destination = parseDestination(text);
  return destination && isReadableByJava(destination) ? destination : undefined;
}

function groupOf(stored: Exact<MessageAnswer>, headers: Headers): string | undefined {
  const json = headers.get(ARTEMIS_GROUP_PROPERTY);
  return json === undefined ? stored.group : scalarText(json);
}

function readExpiration(
  { expiresAt }: Exact<MessageAnswer>,
  { expiration }: JmsDetails,
): number | undefined {
  if (expiresAt !== undefined) return Date.parse(expiresAt);
  return expiration && !isStorableTime(expiration) ? expiration : undefined;
}

function readProperties(headers: Headers, details: JmsDetails): Values {
  const types = new Map(Object.entries(details.types ?? {}));
  const properties = new Map<string, Value>();
  for (const [name, json] of headers) properties.set(name, readScalar(json, types.get(name)));
  const others = details.properties && readTypedJson(details.properties);
  if (others?.type !== 'map') return properties;
  for (const [name, value] of others.value) {
    if (!properties.has(name)) properties.set(name, value);
  }
  return properties;
}

function readBody({ body, bodyBase64 }: Exact<MessageAnswer>, details: JmsDetails): Body {
  const kind = details.body;
  if (bodyBase64 !== undefined) {
    const bytes = Buffer.from(bodyBase64, 'base64');
    return kind === 'object' ? { kind, bytes } : { kind: 'bytes', bytes };
  }
  if (body === undefined) return { kind: 'empty' };
  const json = body.text;
  if (json === 'null' && (kind === 'empty' || kind === 'text' || kind === 'object'))
    return { kind };
  if (kind === 'map' || kind === 'stream') {
    const root = readTypedJson({ json, types: details.bodyTypes });
    if (kind === 'map' && root?.type === 'map') return { kind, entries: root.value };
    if (kind === 'stream' && root?.type === 'list') return { kind, values: root.value };
  }
  return { kind: 'text', text: readText(json) };
}

function readText(json: string): string {
  if (!/^\s*"/.test(json)) return json;
  try {
    return JSON.parse(json) as string;
  } catch {
    // The broker never sees a large body, so it may not be the JSON that it claims to be.
    return json;
  }
}
