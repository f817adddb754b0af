/** Runs docs/recipes/leave-activemq.md by its own commands, on free ports. */
import { startClassic } from '../../bench/support/classic';
import { QUICK_START } from '../../bench/support/java';
import { blocksOf, commandsOf, run, start } from '../examples/recipes';
import { times } from '../support/data';
import { eventually } from '../support/wait';

jest.setTimeout(120_000);

const [serve, exportUrl, order, pack, orderAgain] = commandsOf('leave-activemq');
const [packedByJava, packedByLambda] = blocksOf('leave-activemq', 'text');
const JAVA = { JAVA_TOOL_OPTIONS: QUICK_START.join(' ') };

const started = [];
afterEach(async () => {
  for (const { child, ended } of started.splice(0).reverse()) {
    child.kill('SIGKILL');
    await ended;
  }
});

function keep(program) {
  started.push(program);
  return program;
}

/** The page's Java commands, with nothing changed but the port. */
function shopAt(port) {
  const setUp = exportUrl.replace('61616', port);
  return {
    run: (command) => run(command, JAVA, setUp),
    async startPacking() {
      const packer = keep(start(pack, JAVA, setUp));
      await eventually(() => expect(packer.stdout).toBe(`${packedByJava}\n`));
      return packer;
    },
  };
}

async function startLastq() {
  const broker = keep(start(serve, { OPENWIRE_PORT: '0' }));
  const port = await eventually(() => /tcp:\/\/127\.0\.0\.1:(\d+)/.exec(broker.stdout)[1]);
  const shop = shopAt(port);
  await shop.run(order);
  const packer = await shop.startPacking();
  return { broker, shop, packer, pressEnter: () => broker.child.stdin.write('\n') };
}

test('the program runs on ActiveMQ', async () => {
  const classic = await startClassic({ transports: ['tcp'], javaOptions: QUICK_START });
  try {
    const shop = shopAt(classic.ports.tcp);
    await shop.run(order);
    await shop.startPacking();
  } finally {
    await classic.stop();
  }
});

test('it runs on lastq with a new URL, and then Lambda takes over', async () => {
  const { broker, shop, packer, pressEnter } = await startLastq();
  pressEnter();
  packer.child.kill('SIGINT');
  await packer.ended;
  await shop.run(orderAgain);
  await eventually(() => expect(broker.stdout).toContain(`\n${packedByLambda}\n`));
});

test('what a killed Java consumer had not acked goes to Lambda', async () => {
  const { broker, shop, packer, pressEnter } = await startLastq();
  // The gateway goes on sending to a frozen consumer, which acks nothing.
  packer.child.kill('SIGSTOP');
  const skus = times(5, (number) => `part-${number}`);
  await shop.run(orderAgain.replace('washer', skus.join()));
  pressEnter();
  packer.child.kill('SIGKILL');

  await eventually(() => expect(broker.stdout.match(/part-\d/g)?.sort()).toEqual(skus));
});
