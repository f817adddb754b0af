import type { VNode } from 'preact';
import type { AnyMessage, Message } from '../api/calls';
import { plural, relativeTime } from './format';

/** These would hide in a text, or reorder what is around them. Joiners are part of real words. */
const INVISIBLE = /((?![\n\t\u200c]|\u200d)[\p{Cc}\p{Cf}])/u;
/** In a key, only a single space between two other characters can be told from its look. */
const UNCLEAR_SPACE = '(?<!\\S) | (?!\\S)|[^\\S ]';
const UNCLEAR = `${UNCLEAR_SPACE}|[\\p{Cc}\\p{Cf}\\p{Default_Ignorable_Code_Point}]`;
const PREVIEW_CHARACTERS = 160;

/** A user's text, with invisible characters spelled out. */
export function Text({ children }: { children: string }): VNode {
  return marked(children.split(INVISIBLE));
}

/** A key, spelled so that it cannot be mistaken for one that differs only in what is unseen. */
export function Key({ children }: { children: string }): VNode {
  return marked(splitKey(children));
}

/** The same spelling as `Key`, for labels and notices. */
export function spell(key: string): string {
  return splitKey(key)
    .map((part, index) => (index % 2 === 0 ? part : `[${codeOf(part)}]`))
    .join('');
}

export function nameOf({ key, id }: Message): string {
  return spell(key ?? id);
}

function splitKey(key: string): string[] {
  // An accent that is a character of its own looks like one that is part of its letter.
  const accents = key === key.normalize() ? '' : '|\\p{M}';
  return key.split(new RegExp(`(${UNCLEAR}${accents})`, 'u'));
}

/** Every second part is a character to spell out. */
function marked(parts: string[]): VNode {
  const nodes = parts.map((part, index) =>
    index % 2 === 0 ? part : <span class="invisible">{codeOf(part)}</span>,
  );
  return <bdi>{nodes}</bdi>;
}

function codeOf(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return `U+${code.padStart(4, '0')}`;
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={at}>
      {relativeTime(at)}
    </time>
  );
}

export function BodyPreview({ message }: { message: AnyMessage }): VNode {
  const { body } = message;
  if (body === undefined) return <p class="preview muted">{inPlaceOfBody(message)}</p>;
  const isLong = body.length > PREVIEW_CHARACTERS;
  return (
    <code class="preview">
      <Text>{isLong ? `${body.slice(0, PREVIEW_CHARACTERS)}…` : body}</Text>
    </code>
  );
}

function inPlaceOfBody({ bodyBase64, largeBody, withdraw }: AnyMessage): string {
  if (largeBody) return `A large body of ${plural(largeBody.bytes, 'byte')}`;
  if (bodyBase64 !== undefined) return plural(atob(bodyBase64).length, 'byte');
  return withdraw ? "Withdraws the key's value" : 'No body';
}
