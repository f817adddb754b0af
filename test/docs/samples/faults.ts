import { spawnSync } from 'node:child_process';
import { commandFaults } from './commands';
import { faultAt, type Sample } from './sample';
import { typeFaults } from './types';

/** test/activemq compiles and runs the Java of these pages. */
const JAVA_PAGES = ['README.md', 'docs/recipes/leave-activemq.md'];

/** Its files import each other, so test/package compiles them together, as its reader would. */
const TUTORIAL = 'docs/tutorial.md';

const COMPILE_PYTHON = 'import sys; compile(sys.stdin.read(), "sample", "exec")';

const CHECKS: Record<string, (sample: Sample) => string[] | Promise<string[]>> = {
  json: jsonFaults,
  sh: async (sample) => [...syntaxFaults(sample, 'bash', ['-n']), ...(await commandFaults(sample))],
  python: (sample) => syntaxFaults(sample, 'python3', ['-c', COMPILE_PYTHON]),
  java: (sample) =>
    JAVA_PAGES.includes(sample.page) ? [] : [faultAt(sample, 0, 'No test runs this Java.')],
  // Output and diagrams.
  text: () => [],
};

/** What is wrong with the samples, each as `page:line: message`. */
export async function faultsOf(samples: Sample[]): Promise<string[]> {
  const typed = samples.filter(({ language, page }) => language === 'ts' && page !== TUTORIAL);
  const faults = typeFaults(typed);
  for (const sample of samples.filter(({ language }) => language !== 'ts')) {
    const check = CHECKS[sample.language] ?? unknownLanguage;
    faults.push(...(await check(sample)));
  }
  return faults;
}

function unknownLanguage(sample: Sample): string[] {
  const known = ['ts', ...Object.keys(CHECKS)].join(', ');
  return [faultAt(sample, 0, `The language "${sample.language}" is not one of ${known}.`)];
}

function jsonFaults(sample: Sample): string[] {
  try {
    JSON.parse(sample.text);
    return [];
  } catch (error) {
    const position = Number(/at position (\d+)/.exec(error.message)?.[1] ?? 0);
    return [faultAt(sample, sample.text.slice(0, position).split('\n').length, error.message)];
  }
}

/** Gives the sample to a program that only parses it. */
function syntaxFaults(sample: Sample, program: string, args: string[]): string[] {
  const { error, status, stderr } = spawnSync(program, args, {
    input: sample.text,
    encoding: 'utf8',
  });
  if (error) throw error;
  // Bash only warns of a here-document that never ends.
  if (status === 0 && !stderr.includes('here-document')) return [];
  const line = /(?:bash:|"sample",) line (\d+)/.exec(stderr)?.[1] ?? 1;
  return [faultAt(sample, Number(line), stderr)];
}
