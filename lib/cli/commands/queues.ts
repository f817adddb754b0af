import { Command } from 'commander';
import type { KeyCounts, QueueDefinition, QueueStatus } from '../../api/answers';
import type { Client } from '../../client/client';
import { hasCode } from '../../handling/errors';
import { brokerCommand, pairs, type Context, type Pair } from '../command';
import { confirm, yesOption, type Consent } from '../confirm';
import { counted, grouped, tallyText } from '../format';
import type { Column } from '../table';
import type { Terminal } from '../terminal';

const COUNTS_AT_ONCE = 8;

const COLUMNS: Column<QueueStatus>[] = [
  { title: 'QUEUE', text: ({ name }) => name },
  { title: 'KIND', text: ({ lastValue }) => (lastValue ? 'last-value' : 'plain') },
  { title: 'SQS VISIBLE', text: ({ waiting }) => waiting },
  { title: 'SQS IN FLIGHT', text: ({ inFlight }) => inFlight },
  { title: 'NOTES', text: notesOf },
];

export function queuesCommand(terminal: Terminal): Command {
  const command = new Command('queues')
    .description("list the queues with SQS's counts, or show one and count its keys")
    .argument('[queue]');
  return brokerCommand(terminal, command, {
    examples: ['lastq queues', 'lastq queues prices'],
    async run({ client, print }: Context, queue?: string) {
      if (queue === undefined)
        return print.list(statusesOf(client), COLUMNS, 'There are no queues.');
      const status = await client.queues.get(queue, { countKeys: true });
      return print.fields(print.isJson ? status : withCountsInWords(status));
    },
  });
}

export function defineQueueCommand(terminal: Terminal): Command {
  const command = new Command('define-queue')
    .description('create a queue, or change some of its options')
    .argument('<queue>')
    .argument('[name=value...]', 'options, named as in the HTTP API; null resets one', pairs);
  return brokerCommand(terminal, command, {
    examples: [
      'lastq define-queue prices retain=true maxAttempts=3',
      'lastq define-queue prices maxAttempts=null',
      'lastq define-queue prices watch=true',
      'lastq define-queue documents prioritized=true',
      'lastq define-queue audit lastValue=false',
    ],
    async run({ client, print }: Context, queue: string, given: Pair[] = []) {
      await print.fields(await define(client, queue, Object.fromEntries(given.map(typed))));
    },
  });
}

export function deleteQueueCommand(terminal: Terminal): Command {
  const command = new Command('delete-queue')
    .description('delete a queue with all that it holds')
    .argument('<queue>')
    .addOption(yesOption());
  return brokerCommand(terminal, command, {
    examples: ['lastq delete-queue prices'],
    async run(context: Context<Consent>, queue: string) {
      await confirm(context, `delete the queue ${queue} with all that it holds`);
      await context.client.queues.delete(queue);
      await context.print.result({ queue }, `There is now no queue ${queue}.`);
    },
  });
}

export function purgeCommand(terminal: Terminal): Command {
  const command = new Command('purge')
    .description("drop a queue's messages")
    .argument('<queue>')
    .addOption(yesOption());
  return brokerCommand(terminal, command, {
    examples: ['lastq purge prices', 'lastq purge prices --yes'],
    async run(context: Context<Consent>, queue: string) {
      await confirm(context, `drop every message of ${queue}`);
      const { count, remaining } = await context.client.queues.purge(queue);
      const dropped = `Dropped ${counted(count, 'message')}.`;
      const left = `About ${counted(remaining, 'message')} left in SQS: just sent, or hidden and dropped later.`;
      const summary = remaining > 0 ? `${dropped} ${left}` : dropped;
      await context.print.result({ queue, count, remaining }, summary);
    },
  });
}

/** SQS's counts look like numbers of messages to deliver, so each says what it is. */
function withCountsInWords(status: QueueStatus): object {
  const { waiting, inFlight, waitingByBand, keys, ...definition } = status;
  const caveat = status.lastValue ? ', with outdated pointers' : '';
  return {
    ...definition,
    waiting: `${grouped(waiting)} (visible in SQS: approximate${caveat})`,
    inFlight: `${grouped(inFlight)} (in flight in SQS: approximate, with retry delays)`,
    waitingByBand: waitingByBand && `${tallyText(waitingByBand)} (visible in SQS)`,
    keys: keys && keysText(keys),
  };
}

function keysText({ waiting, inFlight, retrying, retained, complete }: KeyCounts): string {
  const text = tallyText({ waiting, 'in flight': inFlight, retrying, retained });
  return complete ? text : `at least ${text} (the count stopped before the last key)`;
}

function notesOf({ paused, prioritized, watch, connection }: QueueStatus): string {
  const notes = [
    paused && 'PAUSED',
    prioritized && 'prioritized',
    watch && 'watch',
    connection && 'temporary',
  ];
  return notes.filter(Boolean).join(', ');
}

async function* statusesOf(client: Client): AsyncGenerator<QueueStatus> {
  const names: string[] = [];
  for await (const { name } of client.queues.list()) names.push(name);
  while (names.length > 0) {
    const reading = names.splice(0, COUNTS_AT_ONCE).map((name) => statusOf(client, name));
    yield* (await Promise.all(reading)).filter((status) => status !== undefined);
  }
}

/** Undefined if the queue was deleted since it was listed. */
async function statusOf(client: Client, queue: string): Promise<QueueStatus | undefined> {
  try {
    return await client.queues.get(queue);
  } catch (error) {
    if (hasCode(error, 'queue_not_found')) return undefined;
    throw error;
  }
}

async function define(client: Client, queue: string, options: object): Promise<QueueDefinition> {
  try {
    return await client.queues.patch(queue, options);
  } catch (error) {
    if (hasCode(error, 'queue_not_found')) return client.queues.put(queue, options);
    throw error;
  }
}

/** The broker judges the names and the values. A header's name and an id are always text. */
function typed([name, text]: Pair): [string, unknown] {
  const literal = ['lastValueKey', 'connection'].includes(name)
    ? /^null$/
    : /^(null|true|false|0|-?[1-9]\d*)$/;
  return [name, literal.test(text) ? JSON.parse(text) : text];
}
