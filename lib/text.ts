import { hash } from 'node:crypto';

/** 132 bits of SHA-256, in characters that suit SQS ids, DynamoDB keys and URLs. */
export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

/** Cuts between characters, and replaces lone surrogates, which DynamoDB cannot store. */
export function cutToBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text).subarray(0, maxBytes);
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes, { stream: true });
}

/** DynamoDB's order of strings, which is not JavaScript's. */
export function compareUtf8(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

export function hasLoneSurrogate(text: string): boolean {
  return /\p{Surrogate}/u.test(text);
}
