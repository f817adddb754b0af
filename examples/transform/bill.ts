import { Client } from 'lastq';
import { handleMessages } from 'lastq/lambda';

export interface Order {
  readonly id: string;
  readonly sku: string;
  readonly cents: number;
}

const client = new Client({ url: process.env.LASTQ_URL! });

export const handler = handleMessages<Order | null>(async (message) => {
  const { body: order, signal } = message;
  if (!order?.id || !order.sku || !Number.isInteger(order.cents)) {
    // A retry cannot mend this order.
    await message.nack({ deadLetter: true, reason: 'An order needs an id, a sku and cents.' });
    return;
  }

  // Both sends and the ack of the order commit together. A throw rolls them back, for a retry.
  await client.transform(
    message,
    async (tx) => {
      await tx.send('invoices', { order: order.id, cents: order.cents });
      await tx.send('shipments', { order: order.id, sku: order.sku });
    },
    // With this key, an order that its producer sent twice is billed once too.
    { idempotencyKey: `bill-${order.id}`, signal },
  );
});
