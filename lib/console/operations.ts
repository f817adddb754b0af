import type { OperationName } from '../api/routes';

/** All that the page may ask of a broker. `lastq console` forwards these and no others. */
export const CONSOLE_OPERATIONS = [
  'listQueues',
  'getQueue',
  'listValues',
  'getValue',
  // The page withdraws by a conditional send, but the first release forwarded this route.
  'withdrawValue',
  'watch',
  'listDeadLetters',
  'redrive',
  'discard',
  'sendToQueue',
  'listScheduled',
  'cancelScheduled',
  'pause',
  'resume',
  'listTopics',
  'getTopic',
] as const satisfies readonly OperationName[];

export type ConsoleOperation = (typeof CONSOLE_OPERATIONS)[number];

/** On a forwarded answer, the URL of the broker that it is from. */
export const BROKER_HEADER = 'lastq-broker';
