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
  if (!current || current.paid) return;
  // Only a later date gets another reminder, so this one must do for an earlier date too.
  if (Date.parse(current.dueAt) <= Date.parse(dueAt)) await mailer.remind(current);
});
