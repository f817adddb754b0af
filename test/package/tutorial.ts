import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { typeErrors } from '../support/type-errors';
import { NO_CREDENTIALS, TARBALL, builtWith, type Project } from './project';
import { readTutorial } from './tutorial-page';

const STEPS = readTutorial();
const COMMANDS = STEPS.flatMap(({ scripts }) => scripts.map(({ commands }) => commands));

const stepWith = (command: string) =>
  STEPS.findIndex(({ scripts }) => scripts.some(({ commands }) => commands.includes(command)));

const BROKER_STEP = stepWith('lastq dev');
const SYNTH_STEP = stepWith('cdk synth');

const ENV = {
  ...process.env,
  ...NO_CREDENTIALS,
  JEST_WORKER_ID: undefined,
  NODE_PATH: '',
  FORCE_COLOR: undefined,
  // The page mentions this warning, which only some versions of Node get.
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
  npm_config_audit: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_update_notifier: 'false',
  // If the page forgets to install a command, npx must fail and not download it.
  npm_config_yes: 'false',
  // npm puts the clone's own commands on the PATH of its scripts, and a reader does not have them.
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
};

const isInstall = (commands: string) => commands.startsWith('npm ');

/** Returns all that the reader's terminal would show. */
async function shell(app: Project, commands: string, env = {}) {
  const options = { cwd: app.folder, env: { ...ENV, ...env }, timeout: 400_000 };
  const { stdout } = await promisify(execFile)(
    'sh',
    ['-ec', `exec 2>&1\n${commands}`],
    options,
  ).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout.trimEnd();
}

/** Runs the page's npm commands, with this run's tarball and the versions that lastq is built with. */
export async function installAsTutorialSays(app: Project) {
  const pinned = (names: string) => names.split(' ').map(builtWith).join(' ');
  for (const commands of COMMANDS.filter(isInstall)) {
    const aimed = commands
      .replace('../lastq/lastq-*.tgz', `'${TARBALL}'`)
      .replace(/(?<=--save-dev ).*/g, pinned);
    await shell(app, aimed);
  }
}

/** Follows the page up to `cdk synth`, in a folder that `installAsTutorialSays` has filled. */
export function describeTutorial(app: Project) {
  describe('the tutorial', () => {
    const [{ commands: start, output: promisedGreeting }] = STEPS[BROKER_STEP].scripts;
    let broker, closed, greeting, url;

    beforeAll(async () => {
      // npx starts the broker as its own child, so they get a process group that can be ended whole.
      broker = spawn('sh', ['-c', `${start} --port 0`], {
        cwd: app.folder,
        env: ENV,
        detached: true,
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      closed = once(broker, 'close');
      greeting = String(await Promise.race([once(broker.stdout, 'data'), closed]));
      url = /http:\/\/127\.0\.0\.1:\d+/.exec(greeting)?.[0];
      if (!url) throw new Error(`${start} did not start: ${greeting}`);
    });

    afterAll(async () => {
      if (broker.exitCode === null) process.kill(-broker.pid, 'SIGINT');
      await closed;
    });

    test(STEPS[BROKER_STEP].title, () => {
      expect(greeting.replace(url, 'http://127.0.0.1:4680')).toContain(promisedGreeting);
    });

    test('its files and commands up to cdk synth print what the page shows', async () => {
      for (const { title, files, scripts } of STEPS.slice(BROKER_STEP + 1, SYNTH_STEP + 1)) {
        for (const [name, text] of Object.entries(files)) writeFileSync(app.path(name), text);
        for (const { commands, output } of scripts) {
          if (isInstall(commands)) continue;
          const offline = commands.replace('cdk synth', '$& --no-notices --no-lookups');
          const printed = await shell(app, offline, { LASTQ_URL: url });
          // The CDK's progress report has sizes and times, so the page does not show it.
          if (commands.includes('cdk synth')) expect(printed).not.toMatch(/\bwarning\b/i);
          else expect({ title, output: printed }).toEqual({ title, output });
        }
      }
    });

    test('its files type-check together', () => {
      const names = STEPS.flatMap(({ files }) => Object.keys(files));
      const files = names.filter((name) => name.endsWith('.mts')).map((name) => app.path(name));
      const options = {
        module: 'nodenext',
        target: 'es2022',
        strict: true,
        types: ['node'],
        typeRoots: [app.path('node_modules', '@types')],
        // The CDK's index adds the types of every AWS service to these, which take long to read.
        paths: { 'aws-cdk-lib': [app.path('node_modules', 'aws-cdk-lib', 'core', 'index.d.ts')] },
      };
      expect(files).toContain(app.path('app.mts'));
      expect(typeErrors(files, options, (file) => files.includes(file))).toEqual([]);
    });

    describe('its template', () => {
      const template = () => JSON.parse(app.read('cdk.out', 'LastqTutorial.template.json'));
      const resources = () => Object.entries(template().Resources);
      const ofType = (type: string) =>
        resources().flatMap(([id, { Type, Properties }]) =>
          Type === type ? [{ id, ...Properties }] : [],
        );

      test('has the queues and the URL that the later steps use', () => {
        expect(ofType('Custom::LastqQueue').map(({ Name }) => Name)).toEqual(['prices', 'audit']);
        expect(JSON.stringify(template().Outputs.Url.Value)).toContain('ApiEndpoint');
      });

      test('feeds prices to the worker, whose log is the one that the page reads', () => {
        const worker = ofType('AWS::Lambda::Function').find(({ id }) => id.startsWith('Worker'));
        expect(ofType('AWS::Lambda::EventSourceMapping')).toContainEqual(
          expect.objectContaining({
            FunctionName: { Ref: worker.id },
            EventSourceArn: { 'Fn::GetAtt': [expect.stringContaining('prices'), 'Arn'] },
          }),
        );
        const { LogGroupName } = template().Resources[worker.LoggingConfig.LogGroup.Ref].Properties;
        expect(COMMANDS.join('\n')).toContain(`aws logs tail ${LogGroupName} `);
      });

      test('keeps nothing when the stack is deleted', () => {
        const policies = resources().flatMap(([, { DeletionPolicy }]) => DeletionPolicy ?? []);
        expect(new Set(policies)).toEqual(new Set(['Delete']));
      });
    });
  });
}
