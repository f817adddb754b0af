import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import ts from 'typescript';
import { FUNCTION_NAMES } from '../../cdk/function-names';
import { usesS3 } from '../../cdk/function-needs';
import manifest from '../../package.json';
import { typeErrors } from '../support/type-errors';
import { EXPECTED } from './app/expected';
import { APP, Project, ROOT, TARBALL, builtWith } from './project';

jest.setTimeout(900_000);

const PEERS = Object.keys(manifest.peerDependencies);

const TYPED_PROGRAMS = ['direct', 'gateway', 'handler', 'job', 'own-clients', 'send', 'synth'];

/** One install gets the oldest peers that the package allows, the other those it is built with. */
const SOURCES = [
  {
    source: 'npm pack',
    spec: TARBALL,
    peers: PEERS.map((name) => `${name}@${manifest.peerDependencies[name].replace('^', '')}`),
  },
  {
    source: 'a git URL',
    spec: `git+${pathToFileURL(ROOT)}`,
    peers: PEERS.map(builtWith),
  },
];

describe.each(SOURCES)('installed from $source', ({ spec, peers }) => {
  let project: Project;
  let warnings: string;

  beforeAll(async () => {
    project = new Project();
    warnings = await project.install(spec, '@types/node@20');
  });
  afterAll(() => project.remove());

  test('suits this version of Node, and brings neither the CDK nor esbuild', () => {
    expect(warnings).not.toContain('EBADENGINE');
    const unwanted = [...PEERS, 'esbuild', 'typescript'];
    expect(unwanted.filter((name) => existsSync(project.path('node_modules', name)))).toEqual([]);
  });

  test('holds what it exports, and no sources or source maps', () => {
    const { resolve } = createRequire(project.path('index.js'));
    for (const entry of Object.keys(manifest.exports)) {
      expect(resolve(`lastq${entry.slice(1)}`)).toContain(project.path('node_modules', 'lastq'));
    }
    const files = project.packageFiles();
    expect(files.filter((file) => /(\.map|\.tmp|(?<!\.d)\.tsx?)$/.test(file))).toEqual([]);
    const text = (file) => project.read('node_modules', 'lastq', file);
    expect(files.filter((file) => text(file).includes('# sourceMappingURL='))).toEqual([]);
  });

  test('holds the manual, and the licences of the code that is built into it', () => {
    const pages = readdirSync(join(ROOT, 'docs'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(ROOT, join(parentPath, name)));
    expect(pages).toContain('docs/client.md');
    expect(project.packageFiles()).toEqual(expect.arrayContaining(pages));
    const licences = project.read('node_modules', 'lastq', 'dist', 'THIRD-PARTY-LICENSES.txt');
    for (const name of ['@aws-sdk/client-sqs', 'aws4', 'dynalite', 'fauxqs', 'zod']) {
      expect(licences).toContain(`${name} `);
    }
  });

  test("ships S3's file with each function that loads it", () => {
    const wanted = [...FUNCTION_NAMES.filter(usesS3), 'forward'].map(
      (name) => `dist/bundles/${name}/s3-sdk.js`,
    );
    expect(project.packageFiles()).toEqual(expect.arrayContaining(wanted));
  });

  test("starts the gateway's bundle, and serves STOMP from the local broker", async () => {
    const bundle = project.path('node_modules', 'lastq', 'dist', 'bundles', 'gateway', 'index.js');
    expect(String(execFileSync(process.execPath, [bundle, '--help']))).toContain('--openwire');
    expect(await project.run('gateway', 'esm')).toBe('CONNECTED');
  });

  test('declares every package that its code and its types import', () => {
    const declared = [...Object.keys(manifest.dependencies), ...PEERS];
    const undeclared = project
      .packageFiles()
      .filter((file) => /^dist\/(?!bundles).*\.[jt]s$/.test(file))
      .flatMap((file) => {
        const text = project.read('node_modules', 'lastq', file);
        const prefixes = file.endsWith('.d.ts') ? ['', '@types/'] : [''];
        return ts
          .preProcessFile(text, true, true)
          .importedFiles.map(({ fileName }) => /^(@[^/]+\/)?[^/]+/.exec(fileName)[0])
          .filter((name) => !name.startsWith('.') && !isBuiltin(name))
          .filter((name) => !prefixes.some((prefix) => declared.includes(prefix + name)))
          .map((name) => `${file}: ${name}`);
      });
    expect(undeclared).toEqual([]);
  });

  test('runs lastq dev with its console, and sends to it from ESM and from CommonJS', () =>
    project.withDevBroker(async (url) => {
      const page = await (await fetch(url)).text();
      const assets = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map((match) => match[1]);
      expect(assets).toContainEqual(expect.stringContaining('console.js'));
      for (const asset of assets) expect((await fetch(new URL(asset, url))).status).toBe(200);

      expect(await project.run('send', 'esm', { LASTQ_URL: url })).toBe('queued');
      expect(await project.run('send', 'cjs', { LASTQ_URL: url })).toBe('replaced');
    }));

  test.each(['esm', 'cjs'] as const)('does the main job: %s', async (format) => {
    expect(JSON.parse(await project.run('main', format))).toEqual(EXPECTED);
  });

  test.each(['esm', 'cjs'] as const)('sends directly: %s', async (format) => {
    const expected = { price: 102, length: 1_000_000, refusal: 'topic_not_found' };
    expect(JSON.parse(await project.run('direct', format))).toEqual(expected);
  });

  test('loads the clients of DynamoDB and SQS with lastq/direct, and not with lastq', async () => {
    const loadsSdk = async (entry) => {
      const program = `require('${entry}'); console.log(JSON.stringify(Object.keys(require.cache)))`;
      const files = JSON.parse(await project.node(['-e', program]));
      return files.some((file) => /DynamoDB_20120810|AmazonSQS/.test(readFileSync(file, 'utf8')));
    };
    expect([await loadsSdk('lastq/direct'), await loadsSdk('lastq')]).toEqual([true, false]);
  });

  test('gives import and require the same copy of every export', async () => {
    const names = JSON.parse(await project.run('one-copy', 'esm'));
    expect(names.shared).toEqual(
      expect.arrayContaining(['Client', 'Consumer', 'DirectClient', 'handleBatches']),
    );
    expect(names).toMatchObject({ apart: [], renamed: [], hasOneErrorClass: true });
  });

  test("consumes through clients of the app's own SDK", async () => {
    expect(JSON.parse(await project.run('own-clients', 'cjs'))).toEqual({
      lengths: [10, 1_000_000],
      lateAck: 'lease_lost',
    });
  });

  test("carries a large body, and loads S3's package only then", async () => {
    expect(JSON.parse(await project.run('large-body', 'esm'))).toEqual([
      { length: 10, isS3Loaded: false },
      { length: 1_000_000, isS3Loaded: true },
    ]);
  });

  test("keeps the embedded engines out of a handler's bundle", async () => {
    copyFileSync(join(APP, 'handler.ts'), project.path('handler.ts'));
    const { metafile } = await build({
      absWorkingDir: project.folder,
      entryPoints: ['handler.ts'],
      bundle: true,
      platform: 'node',
      metafile: true,
      write: false,
    });
    const inputs = Object.keys(metafile.inputs);
    expect(inputs).toContain('node_modules/lastq/dist/lib/lambda.js');
    const unwanted = /node_modules\/(dynalite|fastify)\/|startLocalStack|aws-cdk-lib/;
    const holdsUnwanted = (file) => unwanted.test(project.read(file));
    expect(holdsUnwanted('node_modules/lastq/dist/lib/local/index.js')).toBe(true);
    expect(inputs.filter(holdsUnwanted)).toEqual([]);
  });

  describe('with the CDK', () => {
    beforeAll(() => project.install(...peers));

    test('synthesizes with neither Docker nor esbuild', async () => {
      await project.run('synth', 'esm', { CDK_VALIDATION: 'false' });
      const { Resources } = JSON.parse(project.read('cdk.out', 'Shop.template.json'));
      const assets = Object.values(Resources).flatMap(
        ({ Properties }) => Properties?.Code?.S3Key?.replace(/(.*)\.zip/, 'asset.$1') ?? [],
      );
      const shipped = FUNCTION_NAMES.map((name) =>
        project.read('node_modules', 'lastq', 'dist', 'bundles', name, 'index.js'),
      );
      const staged = assets.map((asset) =>
        shipped.indexOf(project.read('cdk.out', asset, 'index.js')),
      );
      expect(staged.sort()).toEqual([...shipped.keys()]);
    });

    test.each([
      { module: 'nodenext', moduleResolution: 'nodenext', extensions: ['mts', 'cts'] },
      { module: 'esnext', moduleResolution: 'bundler', extensions: ['ts'] },
    ])('has types that resolve under $moduleResolution', ({ extensions, ...options }) => {
      const files = TYPED_PROGRAMS.flatMap((name) =>
        extensions.map((extension) => {
          const file = project.path(`${name}.${extension}`);
          copyFileSync(join(APP, `${name}.ts`), file);
          return file;
        }),
      );
      const typeRoots = [project.path('node_modules', '@types')];
      const errors = typeErrors(
        files,
        { ...options, strict: true, lib: ['es2022'], types: ['node'], typeRoots },
        (file) => files.includes(file) || file.includes('/node_modules/lastq/dist/'),
      );
      expect(errors).toEqual([]);
    });
  });
});
