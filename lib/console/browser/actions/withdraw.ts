import { findValue, send, type Value } from '../api/calls';
import { hasCode } from '../api/request';
import { spell } from '../parts/text';
import { act } from '../state/notices';

const GONE = 'the value was acked, withdrawn or dead-lettered, or expired, after it was shown';
const CHANGED = 'the key has changed since its value was shown';

/** Withdraws the value that was shown, or with `isForced` whichever the key has. */
export function withdraw(queue: string, shown: Value, isForced: boolean): void {
  const { key, sequence } = shown;
  act({ title: `Withdraw ${spell(key)} from ${queue}` }, async (report) => {
    const current = await findValue(queue, key);
    if (!current || (!isForced && hasBeenAcked(shown, current))) throw refusal(GONE);

    const request = { key, withdraw: true, ifSequence: isForced ? undefined : sequence };
    const { outcome } = await send(queue, JSON.stringify(request)).catch((error: unknown) => {
      throw hasCode(error, 'sequence_mismatch') ? refusal(CHANGED) : error;
    });
    if (outcome !== 'withdrawn') throw refusal(CHANGED);
    const isTaken = current.state === 'in-flight';
    report(isTaken ? 'Withdrawn, but a consumer had it already, and may finish.' : 'Withdrawn.');
  });
}

/** A queue that retains values keeps one under the same sequence after a consumer is done with it. */
export function hasBeenAcked(shown: Partial<Value>, current: Value): boolean {
  return current.state === 'retained' && shown.state !== 'retained';
}

function refusal(reason: string): Error {
  return new Error(`Nothing was withdrawn: ${reason}.`);
}
