import { randomBytes } from 'node:crypto';

export { times } from '../../lib/collections';

export function freshName(prefix = 'q') {
  return `${prefix}-${randomBytes(6).toString('hex')}`;
}

/** Text of exactly this many bytes of UTF-8, and about a third as many characters. */
export function textOfBytes(bytes: number) {
  return '€'.repeat(Math.floor(bytes / 3)) + 'x'.repeat(bytes % 3);
}

/** A message named as in `A1`, the first value of key A, or `n1`, which has no key. */
export function named(name: string, fields: object = {}) {
  return { ...(name.startsWith('n') ? {} : { key: name[0] }), body: name, ...fields };
}

export const outcomesOf = (results: { outcome: string }[]) => results.map(({ outcome }) => outcome);

/** JSON text of arrays within arrays. */
export const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
