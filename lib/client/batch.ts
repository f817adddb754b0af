import type { IncomingHttpHeaders } from 'node:http';
import { ARTEMIS_KEY_HEADER } from '../broker/key';
import { scalarText } from '../json';
import { LIMITS } from '../limits';
import { toJson } from './json';
import { BATCH_BYTES, type MessageOptions, type SendResult } from './outgoing';

/** One call of `send` that has not been answered. */
export interface PendingSend {
  readonly id: string;
  readonly json: string;
  readonly fields: MessageOptions;
  readonly producer?: string;
  readonly signal?: AbortSignal;
  mayHaveApplied: boolean;
  resolve(result: SendResult): void;
  reject(error: unknown): void;
}

/** How a last-value queue finds keys. */
export interface KeyRule {
  readonly header?: string;
}

/** A place in the request: the send that travels, and the earlier ones that it stands for. */
export interface Place {
  winner: PendingSend;
  readonly folded: PendingSend[];
  bytes: number;
}

/** Room for a comma and `replaces`. */
const PLACE_OVERHEAD_BYTES = 32;
const SHORT_LENGTH = 600;

/** Undefined unless the answer came from a last-value queue. */
export function keyRuleOf(headers: IncomingHttpHeaders): KeyRule | undefined {
  if (headers['lastq-last-value'] !== 'true') return undefined;
  const header = headers['lastq-last-value-key'];
  return { header: typeof header === 'string' ? decodeURIComponent(header) : undefined };
}

/** The sends of one request, with the values of a key folded into the last of them. */
export class Batch {
  readonly sends: PendingSend[] = [];
  readonly places: Place[] = [];
  private readonly lastPlaces = new Map<string, Place>();
  private bytes = 0;

  constructor(private readonly keyRule?: KeyRule) {}

  /** False if the send belongs in a later request. The first is always taken. */
  add(send: PendingSend): boolean {
    const key = keyOf(send.fields, this.keyRule);
    const last = key === undefined ? undefined : this.lastPlaces.get(key);
    const place = last && surelyReplaces(send.fields, last.winner.fields) ? last : undefined;
    const bytes = mostBytesOf(send.json) + PLACE_OVERHEAD_BYTES;
    const total = this.bytes + bytes - (place?.bytes ?? 0);
    const isFull = total > BATCH_BYTES || (!place && this.places.length === LIMITS.requestMessages);
    const [first] = this.sends;
    if (first && (isFull || send.producer !== first.producer)) return false;

    if (place) {
      place.folded.push(place.winner);
      place.winner = send;
      place.bytes = bytes;
    } else {
      const added = { winner: send, folded: [], bytes };
      this.places.push(added);
      if (key !== undefined) this.lastPlaces.set(key, added);
    }
    this.bytes = total;
    this.sends.push(send);
    return true;
  }

  encode(): string[] {
    return this.places.map(({ winner: { json }, folded }) =>
      folded.length === 0 ? json : `{"replaces":${folded.length},${json.slice(1)}`,
    );
  }

  /** Whether a fold is still right for a queue that turned out to have this rule. */
  holdsUnder(keyRule: KeyRule | undefined, winner: PendingSend, folded: PendingSend): boolean {
    if (keyRule && keyRule.header === this.keyRule?.header) return true;
    const key = keyOf(winner.fields, keyRule);
    return key !== undefined && key === keyOf(folded.fields, keyRule);
  }
}

/** Short messages reach the limit on count long before that on bytes, so they are not measured. */
function mostBytesOf(json: string): number {
  return json.length <= SHORT_LENGTH ? json.length * 3 : Buffer.byteLength(json);
}

function keyOf({ key, headers }: MessageOptions, rule: KeyRule | undefined): string | undefined {
  if (!rule) return undefined;
  const found = key ?? headerOf(headers, rule.header) ?? headerOf(headers, ARTEMIS_KEY_HEADER);
  // The broker sees an object, such as a JsonText, as whatever it is written as.
  if (typeof found === 'object') return scalarText(toJson(found, 'The key').trim());
  return found === undefined ? undefined : String(found);
}

function headerOf(headers: MessageOptions['headers'], name?: string): unknown {
  return headers && name !== undefined && Object.hasOwn(headers, name) ? headers[name] : undefined;
}

/** A value that has expired or is stale on arrival replaces nothing. The broker judges those. */
function surelyReplaces(later: MessageOptions, earlier: MessageOptions): boolean {
  if (later.expiresAt !== undefined) return false;
  if (later.version === undefined || earlier.version === undefined) {
    return later.version === earlier.version;
  }
  return isNumeric(later.version) && isNumeric(earlier.version) && later.version > earlier.version;
}

function isNumeric(version: unknown): boolean {
  return typeof version === 'number' || typeof version === 'bigint';
}
