import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import manifest from '../../package.json';

export const ROOT = join(__dirname, '..', '..');
export const APP = join(__dirname, 'app');

/** What `npm pack` made before the tests began. */
export const TARBALL = process.env.LASTQ_TARBALL;

/** The version that lastq is built with. */
export function builtWith(name: string) {
  return `${name}@${manifest.devDependencies[name].replace('^', '')}`;
}

/** Variables that hide this machine's AWS credentials from a child process. */
export const NO_CREDENTIALS = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith('AWS_') ? [[name]] : [])),
  ),
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
};

const run = promisify(execFile);

/** A user's folder, which starts empty. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'lastq-package-')));

  path(...parts: string[]) {
    return join(this.folder, ...parts);
  }

  read(...parts: string[]) {
    return readFileSync(this.path(...parts), 'utf8');
  }

  /** The installed package's files, relative to its folder. */
  packageFiles() {
    return readdirSync(this.path('node_modules', 'lastq'), { recursive: true })
      .map(String)
      .filter((file) => !file.startsWith('node_modules') && /\.\w+$/.test(file));
  }

  /** Copies the programs of `app/` into the folder. */
  addSources() {
    cpSync(APP, this.folder, { recursive: true });
  }

  /** Returns npm's warnings. */
  async install(...specs: string[]) {
    const args = ['install', '--prefix', this.folder, '--prefer-offline', '--no-audit', ...specs];
    return (await run('npm', args, { cwd: this.folder })).stderr;
  }

  /** Runs a program of `app/`, whose imports of packages are left to Node. */
  async run(name: string, format: 'esm' | 'cjs', env: Record<string, string> = {}) {
    const outfile = this.path(`${name}.${format === 'esm' ? 'mjs' : 'cjs'}`);
    await build({
      entryPoints: [join(APP, `${name}.ts`)],
      bundle: true,
      packages: 'external',
      // Otherwise the clone's tsconfig.json would lead `lastq` to the source.
      tsconfigRaw: {},
      platform: 'node',
      format,
      outfile,
    });
    return this.node([outfile], env);
  }

  /** Runs Node with no PATH, so that a program can find neither Docker nor esbuild. */
  async node(args: string[], env: Record<string, string> = {}) {
    const { stdout } = await run(process.execPath, args, {
      cwd: this.folder,
      env: { ...process.env, JEST_WORKER_ID: undefined, NODE_PATH: '', PATH: '', ...env },
      timeout: 180_000,
    });
    return stdout.trim();
  }

  /** Runs `work` while the installed `lastq dev` is up. */
  async withDevBroker(work: (url: string) => Promise<void>) {
    const child = spawn(this.path('node_modules', '.bin', 'lastq'), ['dev', '--port', '0'], {
      cwd: this.folder,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    try {
      const [greeting] = await Promise.race([once(child.stdout, 'data'), exited]);
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(String(greeting))?.[0];
      if (!url) throw new Error(`lastq dev did not start: ${greeting}`);
      await work(url);
    } finally {
      child.kill();
      await exited;
    }
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
