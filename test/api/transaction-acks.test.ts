import { HOUR_MS } from '../../lib/time';
import { useBroker } from '../support/broker';
import { freshName } from '../support/data';
import { expectError } from '../support/http';

const broker = useBroker();

/** Takes one input, and stages its ack and an output. */
async function transform(name: string, { leaseMs = HOUR_MS, ...options } = {}) {
  const [inputs, outputs] = [await broker.queue(), await broker.queue()];
  await inputs.send(name);
  const [input, transaction] = [await inputs.take({ leaseMs }), await broker.begin(options)];
  expect(await inputs.ack(input, { transaction: transaction.id })).toBe('staged');
  await transaction.stage(outputs, ['n9']);
  return { inputs, outputs, input, transaction };
}

describe.each(['A1', 'n1'])('with the input %s', (name) => {
  test.concurrent('a commit both acks and sends', async () => {
    const { inputs, outputs, transaction } = await transform(name);
    expect(await inputs.describe()).toMatchObject({ waiting: 0, inFlight: 1 });

    expect(await transaction.commit({ expect: 1 })).toEqual(await transaction.commit());

    expect(await inputs.describe()).toMatchObject({ waiting: 0, inFlight: 0 });
    await outputs.expectBodies('n9');
  });

  test.concurrent('a rollback does neither, and the input comes back at once', async () => {
    const { inputs, outputs, transaction } = await transform(name);

    await transaction.rollback();

    expect(await inputs.drain(1)).toMatchObject([{ body: name, attempt: 2 }]);
    await outputs.expectNothing();
  });

  test.concurrent('a lost lease fails the commit, and spares the next holder', async () => {
    const { inputs, outputs, transaction } = await transform(name, { leaseMs: 1000 });
    const next = await inputs.take({ leaseMs: HOUR_MS });

    expectError(await transaction.tryCommit(), 409, 'transaction_rolled_back', 'lease');

    await outputs.expectNothing();
    await inputs.expectNothing();
    expect(await inputs.ack(next)).toBe('ok');
  });

  test.concurrent('a duplicate acks, and publishes nothing', async () => {
    const options = { idempotencyKey: freshName() };
    await (await transform(name, options)).transaction.commit();
    const { inputs, outputs, transaction } = await transform(name, options);

    expect(await transaction.commit()).toMatchObject({ duplicate: true });

    expect(await inputs.describe()).toMatchObject({ waiting: 0, inFlight: 0 });
    await outputs.expectNothing();
  });
});

test.concurrent("a transaction can ack a value and send its key's next one", async () => {
  const { inputs, transaction } = await transform('A1');
  await transaction.stage(inputs, ['A2']);

  await transaction.commit();

  await inputs.expectBodies('A2');
});

test.concurrent('a refused ack rolls the transaction back', async () => {
  const { inputs, outputs, input, transaction } = await transform('A1');

  const answer = await outputs.post('ack', {
    receipts: [input.receipt],
    transaction: transaction.id,
  });

  expectError(answer, 400, 'invalid_receipt');
  expectError(await transaction.tryCommit(), 409, 'transaction_rolled_back', 'receipt');
  await inputs.expectBodies('A1');
});
