/** What the client knows of a queue, and what follows for a message's key and order. */
import type { IncomingHttpHeaders } from 'node:http';
import { ARTEMIS_KEY_HEADER } from '../api/key-header';
import { LONGEST_DIRECT_LINE } from '../api/limits';
import { JsonText, toJson } from '../handling/json';
import { scalarText } from '../json';
import type { MessageOptions } from './outgoing';

/** The options of a queue that the answer to a send gives in its headers. */
export interface QueueTraits {
  readonly isLastValue: boolean;
  readonly hasStrictOrder: boolean;
  /** The header that holds keys. */
  readonly keyHeader?: string;
}

/** What is safe to assume of a topic, and of a queue that has not answered yet. */
export const UNKNOWN_TRAITS: QueueTraits = { isLastValue: false, hasStrictOrder: true };

export function traitsOf(headers: IncomingHttpHeaders): QueueTraits {
  const keyHeader = headers['lastq-last-value-key'];
  return {
    isLastValue: headers['lastq-last-value'] === 'true',
    hasStrictOrder: headers['lastq-strict-order'] !== 'false',
    keyHeader: typeof keyHeader === 'string' ? decodeURIComponent(keyHeader) : undefined,
  };
}

/** The key under which the message replaces others, if it does. */
export function slotOf(fields: MessageOptions, traits: QueueTraits): string | undefined {
  return traits.isLastValue ? keyOf(fields, traits) : undefined;
}

/** Names the line that the message joins. A line's messages must reach SQS one after another. */
export function lineOf(fields: MessageOptions, traits: QueueTraits): string | undefined {
  if (traits.hasStrictOrder) return 'all';
  // The values of a last-value key become one write, so they form no line.
  return fields.group ?? (traits.isLastValue ? undefined : keyOf(fields, traits));
}

/** Whether the broker is known to make a transaction of these, because a line is too long. */
export function hasLongLine(messages: readonly MessageOptions[], traits: QueueTraits): boolean {
  if (messages.length <= LONGEST_DIRECT_LINE) return false;
  const lengths = new Map<string, number>();
  const slots = new Set<string>();
  for (const fields of messages) {
    const slot = slotOf(fields, traits);
    if (slot !== undefined && slots.has(slot)) continue;
    if (slot !== undefined) slots.add(slot);
    const line = traits === UNKNOWN_TRAITS ? fields.group : lineOf(fields, traits);
    if (line === undefined) continue;
    const length = (lengths.get(line) ?? 0) + 1;
    if (length > LONGEST_DIRECT_LINE) return true;
    lengths.set(line, length);
  }
  return false;
}

/** False for headers whose JSON is not their properties, so that a key in them would be missed. */
export function hasReadableHeaders({ headers }: MessageOptions): boolean {
  if (headers === undefined || headers === null) return true;
  const isObject = Object.prototype.toString.call(headers) === '[object Object]';
  return isObject && !(headers instanceof JsonText) && typeof headers.toJSON !== 'function';
}

export function headerOf({ headers }: MessageOptions, name: string | undefined): unknown {
  return headers && name !== undefined && Object.hasOwn(headers, name) ? headers[name] : undefined;
}

function keyOf(fields: MessageOptions, { keyHeader }: QueueTraits): string | undefined {
  const found = fields.key ?? headerOf(fields, keyHeader) ?? headerOf(fields, ARTEMIS_KEY_HEADER);
  // The broker sees an object, such as a JsonText, as whatever it is written as.
  if (typeof found === 'object') return scalarText(toJson(found, 'The key').trim());
  return found === undefined ? undefined : String(found);
}
