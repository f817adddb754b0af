import { PassThrough } from 'node:stream';
import { CommanderError, type Command } from 'commander';
import { consoleCommand } from '../../../lib/cli/console';
import { devCommand } from '../../../lib/cli/dev';
import { gatewayCommand } from '../../../lib/cli/gateway';
import { runProgram } from '../../../lib/cli/program';
import { faultAt, type Sample } from './sample';

const COMMENT = /#.*/;
const CONTINUATION = /\\\n/;
const REDIRECTION = /\d*[<>]+(?:&\d| *(?:'[^']*'|"[^"]*"|[^\s;&|()])*)/;
const SEPARATOR = /[\n;&|()]/;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+/;
const TOKEN = new RegExp(
  `(?<skipped>${COMMENT.source}|${CONTINUATION.source}|${REDIRECTION.source})` +
    `|(?<separator>${SEPARATOR.source})|${WORD.source}`,
  'g',
);

/** What may stand before a command's name: variables, and the shell's own words. */
const LEAD_IN = /^(\w+=.*|env|time|if|while|until|then|else|do|!)$/s;

/** The ways to start the command line, each with the arguments that it gives first. */
const LAUNCHERS = [
  { words: ['lastq'], args: [] },
  { words: ['npx', 'lastq'], args: [] },
  { words: ['npm', 'run', 'lastq', '--'], args: [] },
  { words: ['npm', 'run', '--silent', 'lastq', '--'], args: [] },
  { words: ['npm', 'start', '--'], args: ['dev'] },
];

/** Has the command line's own parser judge each `lastq` command of a script. None is run. */
export async function commandFaults(sample: Sample): Promise<string[]> {
  const faults = [];
  for (const { words, line } of commandsIn(sample.text)) {
    const launcher = LAUNCHERS.find((way) => way.words.every((word, at) => word === words[at]));
    if (!launcher) continue;
    const program = await idleProgram();
    try {
      program.parse([...launcher.args, ...words.slice(launcher.words.length)], { from: 'user' });
    } catch (error) {
      if (!(error instanceof CommanderError)) throw error;
      if (error.exitCode !== 0) faults.push(faultAt(sample, line, error.message));
    }
  }
  return faults;
}

/** The simple commands of a script, without their quotes. */
function commandsIn(script: string) {
  const commands: { words: string[]; line: number }[] = [];
  let words: string[] = [];
  for (const { 0: token, index, groups } of script.matchAll(TOKEN)) {
    if (groups.separator) words = [];
    if (groups.separator || groups.skipped) continue;
    if (words.length === 0) {
      if (LEAD_IN.test(token)) continue;
      commands.push({ words, line: script.slice(0, index).split('\n').length });
    }
    words.push(token.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/g, '$1$2'));
  }
  return commands;
}

/** The real program, with commands that do nothing. */
async function idleProgram(): Promise<Command> {
  const servers = [devCommand(), gatewayCommand(), consoleCommand()];
  const terminal = { stdout: new PassThrough(), stderr: new PassThrough() };
  // Any run builds the program, which then is the parent of the commands that it was given.
  await runProgram(['--version'], terminal as never, servers);
  const program = servers[0].parent;
  for (const command of program.commands) {
    command.action(() => undefined);
    for (const input of [...command.options, ...command.registeredArguments]) {
      const { parseArg } = input;
      if (!parseArg) continue;
      // The value of a shell variable is unknown here, so it cannot be judged.
      input.parseArg = (text, earlier) => (text.includes('$') ? text : parseArg(text, earlier));
    }
  }
  return program;
}
