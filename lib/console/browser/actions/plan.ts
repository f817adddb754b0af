/** Finds out what a send would do that the operator has not been shown. */
import { ARTEMIS_KEY_HEADER } from '../../../api/key-header';
import { memberOf, scalarText } from '../../../json';
import { findDeadLetter, findValue } from '../api/calls';
import type { AnyMessage, Queue, Value } from '../api/calls';
import { nameOf } from '../parts/text';
import { attempts, isAttemptAt } from './attempts';
import type { Draft } from './draft';
import type { Plan } from './send';
import { hasBeenAcked } from './withdraw';

export type Destination = Pick<Queue, 'name' | 'lastValue' | 'lastValueKey'>;

const LETTER_GONE = 'The dead letter was redriven or discarded after you opened it.';
const LAST_UNSURE = 'Your last send got no answer and may have arrived. This is another message.';
const NEWER_VALUE = 'The key has a newer value than the one that you edited.';

export async function planSend(queue: Destination, draft: Draft): Promise<Plan> {
  const { original } = draft;
  const letterId = original?.deadLetterId;
  const letter = letterId === undefined ? undefined : await findDeadLetter(queue.name, letterId);
  const isLetterGone = letterId !== undefined && !letter;
  const last = attempts.get(queue.name);
  const isLastUnsure = last?.state === 'unsure';

  if (isAttemptAt(draft, last)) {
    const { id, ifSequence } = last;
    return { draft, id, ifSequence, warnings: isLetterGone && isLastUnsure ? [LETTER_GONE] : [] };
  }

  const key = keyOf(queue, draft);
  const isChecked = queue.lastValue && key !== undefined;
  const value = isChecked ? await findValue(queue.name, key) : undefined;
  const isOriginalKey = original !== undefined && key === original.key;
  const warnings = [
    isLastUnsure && LAST_UNSURE,
    isLetterGone && LETTER_GONE,
    letter && !isOriginalKey && `This discards the dead letter ${nameOf(letter)}, of another key.`,
    isChecked && isOriginalKey && changeSince(letter ?? original, value),
    value && !isOriginalKey && 'The key has a value, which this would replace.',
  ];
  return {
    draft,
    // With this id, a second mend of one letter is recognised even from another tab.
    id: letterId === undefined ? crypto.randomUUID() : `mend-${letterId}`,
    ifSequence: isChecked ? (value?.sequence ?? 0) : undefined,
    value,
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}

/** What has become of the key since the message that is being edited. */
function changeSince(edited: AnyMessage, value?: Value): string | undefined {
  if (edited.deadLetterId !== undefined) {
    // A queue that retains values still shows the dead one as the key's value.
    if (value && (edited.superseded || value.id !== edited.id)) return NEWER_VALUE;
    if (edited.superseded) return 'The key had a newer value, or was withdrawn, after this letter.';
    return undefined;
  }
  if (value && value.sequence !== edited.sequence) return NEWER_VALUE;
  if (value && !hasBeenAcked(edited, value)) return undefined;
  return 'The value that you edited has been acked, withdrawn or dead-lettered since.';
}

function keyOf({ lastValueKey }: Destination, { key, headers }: Draft): string | undefined {
  if (key) return key;
  const json =
    memberOf(headers, lastValueKey ?? ARTEMIS_KEY_HEADER) ?? memberOf(headers, ARTEMIS_KEY_HEADER);
  return json && scalarText(json);
}
