import { Client } from 'lastq';
import { handleMessages } from 'lastq/lambda';

export interface Invoice {
  readonly id: string;
  /** ISO 8601, with a zone. */
  readonly dueAt: string;
  readonly paid: boolean;
}

const client = new Client({ url: process.env.LASTQ_URL! });

export const handler = handleMessages<Invoice>(async ({ body: invoice, signal }) => {
  // Either send cancels the reminder that the invoice had.
  const replacing = { key: invoice.id, cancelScheduled: true, signal };
  if (invoice.paid) {
    await client.send('reminders', undefined, { ...replacing, withdraw: true });
  } else {
    // With this version, an edit to an overdue invoice does not send its reminder again.
    const version = Date.parse(invoice.dueAt);
    await client.send('reminders', invoice, { ...replacing, version, deliverAt: invoice.dueAt });
  }
});
