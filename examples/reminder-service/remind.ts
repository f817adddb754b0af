import { Client } from 'lastq';
import { handleMessages } from 'lastq/lambda';
import type { Invoice } from './track-invoice';

/** Put your email service here. If it throws, the reminder is retried. */
export const mailer = {
  async remind(invoice: Invoice): Promise<void> {
    console.log(`Please pay ${invoice.id}.`);
  },
};

const client = new Client({ url: process.env.LASTQ_URL! });

export const handler = handleMessages<Invoice>(async ({ body: { id, dueAt }, signal }) => {
  // A payment or a new date can arrive too late to cancel the reminder, so look again.
  const current = (await client.values.get<Invoice>('invoices', id, { signal }))?.body;
  if (current && !current.paid && current.dueAt === dueAt) await mailer.remind(current);
});
