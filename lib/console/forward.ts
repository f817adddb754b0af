import type { IncomingMessage } from 'node:http';
import { BrokerError } from '../api/errors';
import { LIMITS } from '../api/limits';
import { ROUTES } from '../api/routes';
import type { Transport } from '../client/transport';
import { LastqError } from '../handling/errors';
import { parseQuery } from '../http/query';
import { splitTarget } from '../local/api-gateway-event';
import { createRouter } from '../local/router';
import { CONSOLE_OPERATIONS } from './operations';
import { replyOf, type Reply } from './pages';

const findRoute = createRouter(CONSOLE_OPERATIONS.map((operation) => ROUTES[operation]));

export function refusal(status: number, code: string, message: string): Reply {
  return replyOf(status, 'application/json', JSON.stringify({ error: { code, message } }));
}

/**
 * Makes the request anew from its operation, so no header or path of the caller's reaches the
 * broker. Bodies pass as text in both directions, which keeps long numbers whole.
 */
export async function forward(transport: Transport, request: IncomingMessage): Promise<Reply> {
  const { path, query } = splitTarget(request);
  const match = findRoute(request.method ?? '', path);
  const operation = CONSOLE_OPERATIONS.find((name) => ROUTES[name] === match?.route);
  if (!match || !operation) {
    return refusal(404, 'route_not_found', 'The console does not forward this route.');
  }
  try {
    const call = { path: match.parameters, query: parseQuery(query), body: await bodyOf(request) };
    const waitMs = operation === 'watch' ? LIMITS.waitMs : 0;
    const { status, text } = await transport.call(operation, { ...call, waitMs });
    return replyOf(status, 'application/json', text);
  } catch (error) {
    if (!(error instanceof LastqError || error instanceof BrokerError)) throw error;
    return refusal(statusOf(error), error.code, error.message);
  }
}

function statusOf({ status = 0, code }: LastqError | BrokerError): number {
  if (status >= 400) return status;
  return code === 'invalid_request' ? 400 : 502;
}

/** Reads to the end even past the limit: a caller whose upload is cut off never sees the answer. */
async function bodyOf(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= LIMITS.requestBytes) chunks.push(chunk);
  }
  if (bytes > LIMITS.requestBytes) {
    const problem = `The request has ${bytes} bytes; the limit is ${LIMITS.requestBytes}.`;
    throw new BrokerError('request_too_large', problem);
  }
  return bytes === 0 ? undefined : Buffer.concat(chunks).toString();
}
