import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Message } from '../api/calls';
import type { LoadPage } from '../state/paging';
import { Dialog } from './dialog';
import { formatCount, plural } from './format';
import { Text } from './text';

interface AllDialogProps<Item> {
  readonly title: string;
  readonly noun: string;
  readonly effectOn: (items: readonly Item[]) => string;
  readonly label: string;
  readonly dismiss?: string;
  readonly load: LoadPage<Item>;
  readonly onConfirm: (items: readonly Item[]) => void;
  readonly onClose: () => void;
}

interface Tally<Item> {
  readonly items: readonly Item[];
  readonly isDone?: boolean;
  readonly hasMore?: boolean;
  readonly error?: Error;
}

const MOST_AT_ONCE = 10_000;

/** Counts a whole list before it asks, so that the action is for those messages and no later ones. */
export function AllDialog<Item extends Message>(props: AllDialogProps<Item>): VNode {
  const { title, noun, effectOn, label, dismiss, load, onConfirm, onClose } = props;
  const [tally, setTally] = useState<Tally<Item>>({ items: [] });
  useEffect(() => {
    const closing = new AbortController();
    count(load, closing.signal, setTally).catch((error: Error) => setTally({ items: [], error }));
    return () => closing.abort();
  }, []);

  const { items, isDone } = tally;
  const run = isDone && items.length > 0 ? () => onConfirm(items) : undefined;
  return (
    <Dialog
      title={title}
      dismiss={dismiss}
      action={{ label, isDestructive: true, run }}
      onClose={onClose}
    >
      <p class="tally" aria-live="polite">
        <Text>{describe(tally, noun)}</Text>
      </p>
      <p>{effectOn(items)}</p>
    </Dialog>
  );
}

async function count<Item extends Message>(
  load: LoadPage<Item>,
  signal: AbortSignal,
  report: (tally: Tally<Item>) => void,
): Promise<void> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await load({ cursor, limit: '100' }, signal);
    // The contents of so many messages would not fit in memory.
    const empty = { body: undefined, bodyBase64: undefined, headers: undefined };
    items.push(...page.items.map((item) => ({ ...item, ...empty })));
    cursor = page.cursor;
    report({ items });
  } while (cursor && items.length < MOST_AT_ONCE);
  report({ items, isDone: true, hasMore: Boolean(cursor) });
}

function describe({ items, isDone, hasMore, error }: Tally<unknown>, noun: string): string {
  if (error) return error.message;
  if (!isDone) return `Counting… ${formatCount(items.length)}`;
  const counted = plural(items.length, noun);
  return hasMore ? `The first ${counted}. Repeat this for the rest.` : `${counted}.`;
}
