/** What the send form holds, and the message that it stands for. */
import { DEFAULT_PRIORITY } from '../../../api/ranges';
import { RawJson, compactJson, stringifyJson } from '../../../json';
import type { AnyMessage } from '../api/calls';
import { base64ToText, textToBase64 } from '../parts/bytes';
import { indentJson } from '../parts/format';
import { Store } from '../state/store';

export const FORMATS = {
  json: 'JSON',
  text: 'Text',
  utf8: 'Bytes, as text',
  base64: 'Bytes, as base64',
};

export type Field = 'key' | 'body' | 'headers' | 'group' | 'priority';

export interface Draft extends Readonly<Record<Field, string>> {
  readonly format: keyof typeof FORMATS;
  /** The value or dead letter that is being mended. */
  readonly original?: AnyMessage;
}

export const EMPTY_DRAFT: Draft = {
  key: '',
  body: '',
  headers: '',
  group: '',
  priority: String(DEFAULT_PRIORITY),
  format: 'json',
};

/** By queue. */
export const drafts = new Store<Draft>();

export function draftOf(original: AnyMessage): Draft {
  const { key = '', group = '', headers = '{}', priority } = original;
  return {
    key,
    group,
    headers: headers === '{}' ? '' : headers,
    priority: String(priority),
    ...editableBody(original),
    original,
  };
}

function editableBody({ body = '', bodyBase64 }: AnyMessage): Pick<Draft, 'body' | 'format'> {
  if (bodyBase64 === undefined) return { body: indentJson(body), format: 'json' };
  const text = base64ToText(bodyBase64);
  if (text === undefined) return { body: bodyBase64, format: 'base64' };
  return { body: text, format: 'utf8' };
}

export function mistakesIn({ body, headers, format }: Draft): Partial<Record<Field, string>> {
  const mistakes: Partial<Record<Field, string>> = {};
  if (format === 'json' && body.trim() && !canRead(JSON.parse, body)) {
    mistakes.body = 'This is not JSON. Check its quotes and commas, or set the format to Text.';
  }
  if (format === 'base64' && !canRead(atob, body)) {
    mistakes.body =
      'This is not base64, which has only letters, digits, + and /, and = at its end.';
  }
  if (headers.trim() && !canRead(JSON.parse, headers)) {
    mistakes.headers = 'This is not JSON, such as {"region": "eu"}.';
  }
  return mistakes;
}

function canRead(read: (text: string) => unknown, text: string): boolean {
  try {
    read(text);
    return true;
  } catch {
    return false;
  }
}

/** For a draft with no mistakes. An empty field is left out. */
export function fieldsOf(draft: Draft): object {
  return {
    key: draft.key || undefined,
    group: draft.group || undefined,
    priority: Number(draft.priority),
    headers: rawJson(draft.headers),
    ...bodyOf(draft),
  };
}

/** The same for two drafts that stand for the same message. */
export function contentOf(draft: Draft): string {
  return stringifyJson(fieldsOf(draft));
}

function bodyOf({ body, format }: Draft): object {
  if (format === 'json') return { body: rawJson(body) };
  if (format === 'text') return { body };
  return { bodyBase64: format === 'utf8' ? textToBase64(body) : btoa(atob(body)) };
}

function rawJson(text: string): RawJson | undefined {
  return text.trim() === '' ? undefined : new RawJson(compactJson(text));
}
