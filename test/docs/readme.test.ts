import { format } from 'node:util';
import ts from 'typescript';
import * as lastq from '../../lib';
import { startLocalBroker } from '../../lib/local';
import { tokensOf } from './markdown';

const AsyncFunction = (async () => {}).constructor;

/** Runs a sample as a module, with `lastq` standing for the source. Returns the lines that it logs. */
async function run(sample: string, env: Record<string, string>) {
  const options = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  const load = (name: string) => ({ lastq })[name];
  const printed: string[] = [];
  const console = { log: (...values) => printed.push(format(...values)) };
  const module = AsyncFunction('require, exports, process, console', ts.transpile(sample, options));
  await module(load, {}, { env }, console);
  return printed;
}

test("the README's one TypeScript program prints what its comment says", async () => {
  const samples = tokensOf('README.md').filter(
    ({ type, lang }) => type === 'code' && lang === 'ts',
  );
  expect(samples).toHaveLength(1);
  const [{ text }] = samples;

  const broker = await startLocalBroker();
  try {
    const printed = await run(text, { LASTQ_URL: broker.url });
    expect(printed).toEqual([/console\.log.*\/\/ (.*)/.exec(text)[1]]);
  } finally {
    await broker.close();
  }
});
