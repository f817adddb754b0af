import { handleMessages } from 'lastq/lambda';

// A MapMessage arrives as an object. A return acks the order, and a throw retries it.
export const handler = handleMessages<{ sku: string }>(async ({ body }) => {
  console.log(`Lambda packs ${body.sku}`);
});
