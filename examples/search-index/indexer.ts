import { handleBatches, type Message } from 'lastq/lambda';

/** What a table's source sends. A deletion has no item. */
interface Change {
  readonly deleted: boolean;
  readonly item?: object;
}

/** What the bulk API answers for one action. */
interface Result {
  readonly status: number;
  readonly error?: { readonly reason: string };
}

function linesFor({ key, sequence, body }: Message<Change>): unknown[] {
  // With a version, a request that reaches the index late cannot undo a newer one.
  const document = { _id: key, version: sequence, version_type: 'external' };
  return body.deleted ? [{ delete: document }] : [{ index: document }, body.item];
}

export const handler = handleBatches<Change>(async (messages) => {
  const lines = messages.flatMap(linesFor).map((line) => `${JSON.stringify(line)}\n`);
  const response = await fetch(`${process.env.SEARCH_URL}/_bulk`, {
    method: 'POST',
    headers: { 'content-type': 'application/x-ndjson' }, // Add your index's credentials.
    body: lines.join(''),
    signal: AbortSignal.timeout(10_000),
  });
  // A throw retries the whole batch.
  if (!response.ok) throw new Error(`The index answered ${response.status}.`);

  const { items } = (await response.json()) as { items: Record<string, Result>[] };
  for (const [position, message] of messages.entries()) {
    const [result] = Object.values(items[position] ?? {});
    if (!result) throw new Error('The index answered for only part of the batch.');
    // 409 means that the index already has this version, or a newer one.
    if (!result.error || result.status === 409) continue;
    // 400 means that the document is invalid, so a retry cannot help.
    await message.nack({ reason: result.error.reason, deadLetter: result.status === 400 });
  }
  // The messages that were not nacked are acked when this function returns.
});
