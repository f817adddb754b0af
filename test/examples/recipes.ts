/** Reads the recipes' pages, and runs their commands. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT, tokensOf } from '../docs/markdown';

export function blocksOf(recipe: string, language: string): string[] {
  return tokensOf(`docs/recipes/${recipe}.md`)
    .filter(({ type, lang }) => type === 'code' && lang === language)
    .map(({ text }) => text);
}

/** The page's shell commands, but for those that deploy. */
export function commandsOf(recipe: string): string[] {
  const lines = blocksOf(recipe, 'sh').flatMap((block) => block.split('\n'));
  return lines.filter((line) => !line.includes('cdk deploy'));
}

/** Matches exactly the output that a page shows, in which `…` stands for a number. */
export function asShown(output: string) {
  const pattern = output.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replaceAll('…', '\\d+');
  return new RegExp(`^${pattern}\n$`);
}

/** Starts a page's command. With `exec` and without npx, a signal reaches the program itself. */
export function start(command: string, variables = {}, before = '') {
  const node = `"${process.execPath}" --import tsx`;
  const direct = command.replace(/^npx tsx/, node).replace(/^npx lastq/, `${node} lib/cli/main.ts`);
  const env = { ...process.env, ...variables };
  const child = spawn('sh', ['-c', `${before}\nexec ${direct}`], { cwd: ROOT, env });
  const program = { child, stdout: '', stderr: '', ended: once(child, 'close') };
  child.stdout.setEncoding('utf8').on('data', (text) => (program.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (program.stderr += text));
  return program;
}

/** Runs a command to its end, and gives what it printed. It must succeed. */
export async function run(command: string, variables = {}, before = '') {
  const program = start(`${command} 2>&1`, variables, before);
  const [code] = await program.ended;
  if (code !== 0) throw new Error(`${command} ended with ${code}:\n${program.stdout}`);
  return program.stdout;
}
