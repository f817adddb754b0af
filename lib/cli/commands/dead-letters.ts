import { Command } from 'commander';
import type { DeadLetterResult } from '../../api/answers';
import type { DeadLetter, DeadLetterChoice } from '../../client/dead-letters';
import { brokerCommand, type Context } from '../command';
import { confirm, yesOption, type Consent } from '../confirm';
import { CommandError, EXIT, usageError } from '../errors';
import { addOutcomes, bodyPreview, counted, tallyText } from '../format';
import type { Printer } from '../printer';
import type { Column } from '../table';
import type { Terminal } from '../terminal';

interface Choice {
  readonly all?: boolean;
}

const COLUMNS: Column<DeadLetter>[] = [
  { title: 'ID', text: ({ deadLetterId }) => deadLetterId },
  { title: 'KEY', text: ({ key }) => key },
  { title: 'SINCE', text: ({ deadAt }) => deadAt },
  { title: 'CAUSE', text: ({ cause }) => cause },
  { title: 'SUPERSEDED', text: ({ superseded }) => (superseded ? 'yes' : 'no') },
  { title: 'REASON', text: ({ reason }) => reason, maxWidth: 60 },
  { title: 'BODY', text: bodyPreview, maxWidth: 60 },
];

export function deadLettersCommand(terminal: Terminal): Command {
  const command = new Command('dead-letters')
    .description('list the messages that were given up on, and why')
    .argument('<queue>');
  return brokerCommand(terminal, command, {
    examples: ['lastq dead-letters prices', 'lastq dead-letters prices --json > saved.jsonl'],
    run: ({ client, print }: Context, queue: string) =>
      print.list(
        client.deadLetters.list(queue, print.readOptions),
        COLUMNS,
        `${queue} has no dead letters.`,
      ),
  });
}

export function redriveCommand(terminal: Terminal): Command {
  const command = choosing('redrive').description('put dead letters back in their queue');
  return brokerCommand(terminal, command, {
    examples: ['lastq redrive prices --all', 'lastq redrive prices ID ID'],
    async run({ client, print, options }: Context<Choice>, queue: string, ids: string[]) {
      await report(print, queue, await client.deadLetters.redrive(queue, choiceOf(ids, options)));
    },
  });
}

export function discardCommand(terminal: Terminal): Command {
  const command = choosing('discard').description('delete dead letters').addOption(yesOption());
  return brokerCommand(terminal, command, {
    examples: ['lastq discard prices ID', 'lastq discard prices --all --yes'],
    async run(context: Context<Choice & Consent>, queue: string, ids: string[]) {
      const choice = choiceOf(ids, context.options);
      const which = choice === 'all' ? 'every dead letter' : counted(ids.length, 'dead letter');
      await confirm(context, `delete ${which} of ${queue}`);
      await report(context.print, queue, await context.client.deadLetters.discard(queue, choice));
    },
  });
}

function choosing(name: string): Command {
  return new Command(name)
    .argument('<queue>')
    .argument('[ids...]', 'as "lastq dead-letters" shows them')
    .option('--all', 'every dead letter of the queue');
}

function choiceOf(ids: readonly string[], { all = false }: Choice): DeadLetterChoice {
  if (all === ids.length > 0) throw usageError('Give either the ids of dead letters, or --all.');
  return all ? 'all' : ids;
}

async function report(
  print: Printer,
  queue: string,
  results: readonly DeadLetterResult[],
): Promise<void> {
  if (results.length === 0) return print.remark(`${queue} has no dead letters.`);
  const tally = addOutcomes({}, results);
  if (print.isJson) for (const result of results) await print.json(result);
  else await print.line(`${counted(results.length, 'dead letter')}: ${tallyText(tally)}.`);
  if (tally.superseded) print.remark('Superseded means that its key has been written since.');
  if (tally.too_large) print.remark('One that is too large for lastq stays a dead letter.');

  const missing = results.filter(({ outcome }) => outcome === 'not_found');
  if (missing.length === 0) return;
  const ids = missing.map(({ deadLetterId }) => deadLetterId).join(', ');
  throw new CommandError(`Not among the dead letters of ${queue}: ${ids}.`, EXIT.nothingFound);
}
