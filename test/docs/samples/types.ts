import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { compilerOptions } from '../../../tsconfig.json';
import { typeErrors } from '../../support/type-errors';
import { ROOT } from '../markdown';
import { faultAt, type Sample } from './sample';

/** All that a sample may use without declaring it. These are globals, so its own names hide them. */
const PRELUDE = `
declare const client: import('lastq').Client;
declare const broker: import('lastq/cdk').Broker;
declare const stack: import('aws-cdk-lib').Stack;
`;

/** On these pages, `broker` is the local broker and not the construct. */
const LOCAL_PAGES = ['docs/local-broker.md', 'docs/recipes/testing.md'];
const LOCAL_BROKER = "declare const broker: import('lastq/local').LocalBroker;";

const PATHS = Object.fromEntries(
  Object.entries(compilerOptions.paths).map(([entry, [path]]) => [entry, [join(ROOT, path)]]),
);

/** Checks each sample as an ES module of its own. One program has them all, since it is slow to start. */
export function typeFaults(samples: Sample[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'lastq-samples-'));
  try {
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
    const prelude = join(folder, 'prelude.d.ts');
    writeFileSync(prelude, PRELUDE);
    const byFile = new Map(
      samples.map((sample, index) => [fileFor(sample, folder, index), sample]),
    );
    const files = [prelude, ...byFile.keys()];
    // The prelude is a declaration file, so skipLibCheck would hide a wrong name in it.
    const options = { ...compilerOptions, paths: PATHS, skipLibCheck: false };
    return typeErrors(files, options, (file) => files.includes(file)).map((error) => {
      const [, file, line, message] = /^(.+?)\((\d+),\d+\): error (.*)/s.exec(error) ?? [];
      const sample = file && byFile.get(resolve(file));
      return sample ? faultAt(sample, Number(line), message) : error;
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** An example is checked where it is, so that its relative imports work. */
function fileFor(sample: Sample, folder: string, index: number): string {
  if (sample.file) return join(ROOT, sample.file);
  const file = join(folder, `sample-${index}.mts`);
  const isLocal = LOCAL_PAGES.includes(sample.page) && !/^(const|let) broker\b/m.test(sample.text);
  writeFileSync(file, isLocal ? `${sample.text}\n${LOCAL_BROKER}` : sample.text);
  return file;
}
