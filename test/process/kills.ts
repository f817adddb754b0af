import { setTimeout as sleep } from 'node:timers/promises';
import { GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { Command } from 'commander';
import type { OwnedRef } from '../../lib/broker/tasks';
import { MINUTE_MS, SECOND_MS } from '../../lib/time';
import { bodyOf } from '../support/http';
import { wholeNumber } from '../support/options';
import { consume, Producer, QUEUES } from './callers';
import { Deployment } from './deployment';
import { Killer } from './killer';
import { Ledger, type Attempt } from './ledger';
import { noteOrphans, stateOf } from './recoveries';

interface Options {
  readonly kills: number;
  readonly withoutRecovery?: boolean;
}

const PRODUCERS = 4;
const LONGEST_DRAIN_MS = 5 * MINUTE_MS;
const SHOWN_VIOLATIONS = 20;

const longestLoadMs = (kills: number) => 2 * MINUTE_MS + kills * 10 * SECOND_MS;

async function createQueues({ api }: Deployment) {
  const sqsUrls: string[] = [];
  for (const [name, options] of Object.entries(QUEUES)) {
    bodyOf(await api.put(`/queues/${name}`, options), 201);
    sqsUrls.push(bodyOf(await api.get(`/queues/${name}`)).sqsUrl);
  }
  return sqsUrls;
}

async function isEmpty({ stack }: Deployment, QueueUrl: string) {
  const command = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] });
  const { Attributes } = await stack.clients.sqs.send(command);
  return ['', 'Delayed', 'NotVisible'].every(
    (kind) => Attributes?.[`ApproximateNumberOfMessages${kind}`] === '0',
  );
}

/** Recovery fills the other queues, so its own is waited for first. */
async function waitUntilDrained(deployment: Deployment, sqsUrls: string[]) {
  const deadline = Date.now() + LONGEST_DRAIN_MS;
  for (const url of [deployment.stack.config.watchdogQueueUrl, ...sqsUrls]) {
    while (!(await isEmpty(deployment, url))) {
      if (Date.now() > deadline) throw new Error(`wedged: ${url} never became empty.`);
      await sleep(500);
    }
  }
}

async function killUnderLoad(deployment: Deployment, ledger: Ledger, kills: number) {
  const { api } = deployment;
  const sqsUrls = await createQueues(deployment);
  const killer = new Killer(deployment, kills);
  const [producing, consuming] = [new AbortController(), new AbortController()];
  const producers = Array.from({ length: PRODUCERS }, (_, index) =>
    new Producer(api, ledger, `p${index}`).run(producing.signal),
  );
  const consumers = Object.keys(QUEUES).map((name) => consume(api, ledger, name, consuming.signal));
  const timeout = setTimeout(() => producing.abort(), longestLoadMs(kills));
  const stop = (part: AbortController) => {
    clearTimeout(timeout);
    part.abort();
  };
  const direct = async () => {
    await killer.run(producing.signal);
    stop(producing);
    await Promise.all(producers);
    await waitUntilDrained(deployment, sqsUrls);
    stop(consuming);
  };
  await Promise.all([direct(), ...producers, ...consumers]).finally(() =>
    [producing, consuming].forEach(stop),
  );
  return killer;
}

/** Holds the broker to what it now says of each transaction whose caller got no answer. */
async function settleUnknown({ api }: Deployment, attempts: Attempt[]) {
  for (const attempt of attempts) {
    if (attempt.outcome !== 'unknown' || attempt.transaction === undefined) continue;
    const { state } = bodyOf(await api.get(`/transactions/${attempt.transaction}`));
    attempt.outcome = ['committed', 'committing'].includes(state) ? 'accepted' : 'rolled-back';
  }
}

function printLoad({ attempts, delivered, redeliveries }: Ledger) {
  const rows = {};
  for (const { isAtomic, outcome, messages } of attempts) {
    const row = (rows[`${isAtomic ? 'transactions' : 'sends'}, ${outcome}`] ??= {});
    row.count = (row.count ?? 0) + 1;
    row.messages = (row.messages ?? 0) + messages.length;
  }
  console.table(rows);
  console.log(`${delivered.size} messages were delivered, with ${redeliveries} redeliveries.`);
}

async function check(deployment: Deployment, kills: number, orphans: Map<string, OwnedRef>) {
  const ledger = new Ledger();
  const killer = await killUnderLoad(deployment, ledger, kills);
  await settleUnknown(deployment, ledger.attempts);
  const violations = ledger.violations();
  if (killer.kills < kills) violations.push(`too few kills: time ran out after ${killer.kills}`);
  let recovered = 0;
  for (const ref of orphans.values()) {
    if ((await stateOf(deployment, ref)) === 'committed') recovered++;
    else violations.push(`unfinished commit: ${ref.id}`);
  }

  console.table(killer.tally);
  console.log(`${killer.kills} kills; ${killer.misses} more signals hit no invocation.`);
  printLoad(ledger);
  console.log(`Recovery finished ${recovered} of ${orphans.size} commits that were cut off.`);
  return violations;
}

async function run({ kills, withoutRecovery }: Options) {
  // Set first, so that a run that ends any other way does not pass.
  process.exitCode = 1;
  const orphans = new Map<string, OwnedRef>();
  const dropTasks = async () => undefined;
  const deployment: Deployment = new Deployment({
    wrapRecover: (recover) =>
      noteOrphans(deployment, withoutRecovery ? dropTasks : recover, orphans),
  });
  try {
    await deployment.start();
    const violations = await check(deployment, kills, orphans);
    for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.log(violation);
    console.log(`${violations.length} violations.`);
    if (violations.length === 0) process.exitCode = 0;
  } finally {
    await deployment.close();
  }
}

new Command('npm run test:kills --')
  .description('Kills the functions under load, and checks that nothing is lost or torn.')
  .option('--kills <count>', 'how many kills must hit an invocation', wholeNumber(1, 10_000), 200)
  .option('--without-recovery', "drop recovery's tasks, to see the check fail")
  .action(run)
  .parseAsync();
