import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { MINUTE_MS } from '../../lib/time';
import { wholeNumber } from '../support/options';
import { Deployment } from './deployment';
import { createDestinations, runRound } from './soak-round';

interface Sample {
  readonly seconds: number;
  readonly invocations: number;
  /** With what the heap's objects hold outside it, such as buffers. */
  readonly heapMiB: number;
  readonly rssMiB: number;
}

const ROUND_MS = 500;
const SAMPLES = 30;
const MIB = 1024 * 1024;

/**
 * The rule. The first 40% of the samples are warm-up, in which V8 compiles. Of the rest, the median
 * of the last third may be above the median of the first third by no more than this share.
 */
const ALLOWED_GROWTH = { heapMiB: 0.05, rssMiB: 0.1 };
const ALLOWED_GROWTH_INTERPRETED = { ...ALLOWED_GROWTH, heapMiB: 0.01 };
const WARM_UP_SAMPLES = SAMPLES * 0.4;
const WINDOW_SAMPLES = (SAMPLES - WARM_UP_SAMPLES) / 3;

/** V8 keeps adding compiled code to the heap long after warm-up, which could hide a small leak. */
const INTERPRETER_FLAGS = [
  '--no-opt',
  '--no-maglev',
  '--no-sparkplug',
  '--no-lazy-feedback-allocation',
  '--no-flush-bytecode',
];

const toMiB = (bytes: number) => Number((bytes / MIB).toFixed(2));

async function sampleUnderLoad(deployment: Deployment, minutes: number) {
  const handlers = deployment.processOf('send');
  let invocations = 0;
  handlers.on('answered', () => invocations++);
  await createDestinations(deployment.api);

  const samples: Sample[] = [];
  const startedAt = Date.now();
  while (samples.length < SAMPLES) {
    const dueAt = startedAt + ((samples.length + 1) * minutes * MINUTE_MS) / SAMPLES;
    do await Promise.all([runRound(deployment.api), sleep(ROUND_MS)]);
    while (Date.now() < dueAt);
    const { heapUsed, external, rss } = await handlers.measureMemory();
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    const sample = {
      seconds,
      invocations,
      heapMiB: toMiB(heapUsed + external),
      rssMiB: toMiB(rss),
    };
    console.log(JSON.stringify(sample));
    samples.push(sample);
  }
  return samples;
}

function median(samples: Sample[], field: keyof Sample) {
  const sorted = samples.map((sample) => sample[field]).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

function isFlat(samples: Sample[], allowedGrowth: typeof ALLOWED_GROWTH) {
  const early = samples.slice(WARM_UP_SAMPLES, WARM_UP_SAMPLES + WINDOW_SAMPLES);
  const late = samples.slice(-WINDOW_SAMPLES);
  const between = Math.round(median(late, 'invocations') - median(early, 'invocations'));
  console.log(`${samples.at(-1)!.invocations} invocations, ${between} between the two medians.`);
  const verdicts = (['heapMiB', 'rssMiB'] as const).map((field) => {
    const [before, after] = [median(early, field), median(late, field)];
    const growth = after / before - 1;
    const change = `${(growth * 100).toFixed(1)}%, at most ${allowedGrowth[field] * 100}%`;
    console.log(`${field}: ${before.toFixed(2)} to ${after.toFixed(2)} (${change})`);
    return growth <= allowedGrowth[field];
  });
  return verdicts.every(Boolean);
}

async function run({ minutes, interpreted }: { minutes: number; interpreted?: boolean }) {
  // Set first, so that a run that ends any other way does not pass.
  process.exitCode = 1;
  const nodeFlags = interpreted ? INTERPRETER_FLAGS : [];
  const deployment = new Deployment({ shareProcess: true, nodeFlags });
  try {
    await deployment.start();
    const samples = await sampleUnderLoad(deployment, minutes);
    const hasPassed = isFlat(samples, interpreted ? ALLOWED_GROWTH_INTERPRETED : ALLOWED_GROWTH);
    console.log(hasPassed ? 'Memory is flat.' : 'Memory is not flat.');
    if (hasPassed) process.exitCode = 0;
  } finally {
    await deployment.close();
  }
}

new Command('npm run test:soak --')
  .description('Keeps the handlers under steady load, and fails unless their memory is flat.')
  .option('--minutes <count>', 'how long to run', wholeNumber(1, 600), 10)
  .option('--interpreted', "turn off V8's compilers, and allow the heap less growth")
  .action(run)
  .parseAsync();
