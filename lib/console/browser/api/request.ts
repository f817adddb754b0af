import { ROUTES } from '../../../api/routes';
import { BROKER_HEADER, type ConsoleOperation } from '../../operations';
import { authorization } from './token';

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** True if the broker may have carried out the request all the same. */
    readonly mayHaveApplied: boolean,
  ) {
    super(message);
  }
}

export interface Call {
  /** The queue or topic in the route's path. */
  readonly name?: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
}

/** API Gateway gives up on a request before this. */
const TIMEOUT_MS = 35_000;

let forwardedTo: string | undefined;

/** The broker behind `lastq console`. Nothing, if the broker serves this page itself. */
export function deployedUrl(): string | undefined {
  return forwardedTo;
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

/** Gives the answer as text, since parsing it would round long numbers. */
export async function request(operation: ConsoleOperation, call: Call): Promise<string> {
  const { method, path } = ROUTES[operation];
  const { name = '', query = {}, body } = call;
  const target = path.replace(/\{\w+\}/, encodeURIComponent(name)) + searchOf(query);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([timeout, call.signal ?? timeout]);
  let response: Response;
  let text: string;
  try {
    response = await fetch(target, { method, body, signal, headers: authorization() });
    text = await response.text();
  } catch {
    throw unreachable();
  }
  forwardedTo = response.headers.get(BROKER_HEADER)?.replace(/\/$/, '') ?? forwardedTo;
  if (!response.ok) throw errorOf(response.status, text);
  return text;
}

export function searchOf(query: NonNullable<Call['query']>): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

function unreachable(): ApiError {
  const advice = forwardedTo
    ? 'If lastq console has restarted, open the new link that it printed.'
    : 'Is lastq still running?';
  return new ApiError('unreachable', `${location.host} does not answer. ${advice}`, true);
}

function errorOf(status: number, text: string): ApiError {
  try {
    const answer = JSON.parse(text) as { error?: ApiError; message: string };
    const code = answer.error?.code ?? 'gateway';
    const { message } = answer.error ?? answer;
    return new ApiError(code, message, status >= 500 || code === 'throttled');
  } catch {
    return new ApiError('gateway', `The answer was ${status}, with no reason.`, status >= 500);
  }
}
