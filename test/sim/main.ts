import { Command } from 'commander';
import { wholeNumber } from '../support/options';
import { DynamoDb } from './dynamodb';
import { simulate } from './simulate';

interface Options {
  readonly from: number;
  readonly seeds: number;
  readonly trace?: boolean;
  readonly brief?: boolean;
}

const PROGRESS_EVERY = 1000;

async function run({ from, seeds, trace, brief }: Options) {
  // Set first, so that a run that ends any other way does not pass.
  process.exitCode = 1;
  const dynamodb = await DynamoDb.start();
  const totals: Record<string, number> = {};
  for (let seed = from; seed < from + seeds; seed++) {
    const { violations, counts } = await simulate(dynamodb, seed);
    const hasFailed = violations.length > 0;
    if (trace || (hasFailed && !brief)) {
      console.log((await simulate(dynamodb, seed, true)).lines.join('\n'));
    }
    if (hasFailed) {
      for (const { anomaly, detail } of violations)
        console.log(`seed ${seed}: ${anomaly}: ${detail}`);
      console.log(`Replay it with: npm run sim -- --from ${seed} --seeds 1`);
      return;
    }
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    const done = seed - from + 1;
    if (done % PROGRESS_EVERY === 0) console.error(`${done} of ${seeds}`);
  }
  console.table(totals);
  console.log(`${seeds} histories passed, from seed ${from}.`);
  process.exitCode = 0;
}

new Command('npm run sim --')
  .description('Runs the production code through seeded histories of faults, and checks each.')
  .option('--from <seed>', 'the first seed', wholeNumber(0, 1e9), 1)
  .option('--seeds <count>', 'how many histories to run', wholeNumber(1, 1e6), 1000)
  .option('--trace', 'print every history, not only one that fails')
  .option('--brief', 'print only the anomalies of a history that fails')
  .action(run)
  .parseAsync();
