import type { RefObject } from 'preact';
import { useRef } from 'preact/hooks';
import { PAGE_SIZE } from './paging';

export interface Row<Item> {
  readonly id: string;
  readonly item: Item;
  /** The item has left the list, and its row only keeps the place. */
  readonly isGone: boolean;
}

/**
 * While the pointer or the keyboard is on the list, each row keeps its place and new ones go last.
 * A finger gives no warning, so on a touch screen that is always so. A new `subject` starts afresh.
 */
export function useSteadyRows<Item>(
  list: RefObject<HTMLElement | null>,
  subject: string,
  items: readonly Item[],
  idOf: (item: Item) => string,
): readonly Row<Item>[] {
  const shown = useRef({ subject, rows: [] as Row<Item>[] });
  const fresh = new Map(items.map((item) => [idOf(item), { id: idOf(item), item, isGone: false }]));
  const kept = shown.current.rows.map((row) => fresh.get(row.id) ?? { ...row, isGone: true });
  const keptIds = new Set(kept.map(({ id }) => id));
  const added = [...fresh.values()].filter(({ id }) => !keptIds.has(id));

  // A pointer can rest on a busy list for hours, and the list must not fill with what has gone.
  const isUsedUp = kept.filter(({ isGone }) => isGone).length > PAGE_SIZE;
  const isHeld = shown.current.subject === subject && !isUsedUp && isAimedAt(list.current);
  shown.current = { subject, rows: isHeld ? [...kept, ...added] : [...fresh.values()] };
  return shown.current.rows;
}

function isAimedAt(list: HTMLElement | null): boolean {
  // A dialog gives the focus back to the row that opened it, so that row must still be there.
  if (document.querySelector('dialog[open]')) return true;
  const isTouchScreen = matchMedia('(pointer: coarse)').matches;
  return isTouchScreen || Boolean(list?.matches(':hover, :has(:focus-visible)'));
}
