import { hasLoneSurrogate } from '../text';
import { BrokerError, invalidRequest } from './errors';
import { LIMITS } from './limits';

export function isUsableKey(key: string): boolean {
  return findKeyProblem(key, 'key') === undefined;
}

/** `field` is what the error calls the key. */
export function assertUsableKey(key: string, field: string): void {
  const problem = findKeyProblem(key, field);
  if (problem) throw problem;
}

/** A key becomes a DynamoDB sort key, which cannot be empty and must be valid UTF-8. */
function findKeyProblem(key: string, field: string): BrokerError | undefined {
  const bytes = Buffer.byteLength(key);
  if (bytes > LIMITS.keyBytes) {
    const limit = `the limit for a key is ${LIMITS.keyBytes}`;
    return new BrokerError('key_too_large', `${field} has ${bytes} bytes; ${limit}.`);
  }
  if (key === '') return invalidRequest(`${field} is empty; a key cannot be.`);
  if (hasLoneSurrogate(key)) {
    return invalidRequest(`${field} has half of a UTF-16 surrogate pair.`);
  }
  return undefined;
}
