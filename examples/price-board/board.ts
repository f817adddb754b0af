import { Client } from 'lastq';

function draw(prices: ReadonlyMap<string, number>): void {
  const rows = [...prices].sort(([one], [other]) => one.localeCompare(other));
  console.clear();
  // The table quotes each key, so a key cannot carry control characters into the terminal.
  console.table(rows.map(([symbol, price]) => ({ symbol, price })));
}

/** Shows the symbols that start with `prefix`, until Ctrl-C. */
async function showBoard(prefix?: string): Promise<void> {
  const client = new Client({ url: process.env.LASTQ_URL ?? 'http://127.0.0.1:4680' });
  // Closing the client ends the loop below.
  process.once('SIGINT', () => void client.close());

  const prices = new Map<string, number>();
  let isLoaded = false;
  const onCurrent = (): void => {
    isLoaded = true;
    draw(prices);
  };
  const changes = client.values.watch<{ price: number }>('board', { prefix, onCurrent });
  for await (const change of changes) {
    if (change.withdrawn) prices.delete(change.key);
    else prices.set(change.key, change.body.price);
    // A board that is only half loaded would mislead.
    if (isLoaded) draw(prices);
  }
}

showBoard(process.argv[2]).catch((error: unknown) => {
  console.error(String(error));
  process.exitCode = 1;
});
