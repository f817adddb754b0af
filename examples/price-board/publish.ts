import { Client } from 'lastq';

export interface Update {
  /** Rises with each update of the feed, and never starts again. */
  readonly revision: number;
  /** By market and symbol, such as `eu/ACME`. Null takes a symbol off the board. */
  readonly prices: Record<string, number | null>;
}

const client = new Client({ url: process.env.LASTQ_URL! });

/** Safe to repeat, and to call out of order: a symbol keeps its highest revision. */
export async function handler({ revision: version, prices }: Update): Promise<void> {
  // The client gathers these sends into batches.
  await Promise.all(
    Object.entries(prices).map(([key, price]) =>
      price === null
        ? client.send('board', undefined, { key, version, withdraw: true })
        : client.send('board', { price }, { key, version }),
    ),
  );
}
