/** Keeps a click from landing on something that the operator did not aim at. */
import type { RefObject } from 'preact';
import { useRef } from 'preact/hooks';
import { PAGE_SIZE } from './paging';

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 12;

/** The first click may open or close a dialog, which puts another button under the second. */
export function ignoreSecondClicks(): void {
  let first: MouseEvent | undefined;
  const filter = (click: MouseEvent): void => {
    const isByKeyboard = click.detail === 0;
    if (isByKeyboard || !(click.target as Element).closest('button, a')) return;
    if (first && isDoubleClick(first, click)) {
      click.preventDefault();
      click.stopPropagation();
    } else if (click.type === 'click') {
      first = click;
    }
  };
  // A press would move the focus.
  addEventListener('mousedown', filter, { capture: true });
  addEventListener('click', filter, { capture: true });
}

function isDoubleClick(first: MouseEvent, second: MouseEvent): boolean {
  const pixels = Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY);
  return second.timeStamp - first.timeStamp < DOUBLE_CLICK_MS && pixels < DOUBLE_CLICK_PIXELS;
}

/** If a list got shorter, the browser would scroll up, and all that is left would move. */
export function keepScrollPosition(): void {
  addEventListener('scroll', () => {
    document.body.style.minHeight = `calc(100dvh + ${Math.floor(scrollY)}px)`;
  });
}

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
  const fresh = new Map<string, Row<Item>>();
  for (const item of items) {
    let id = idOf(item);
    // Senders choose the ids of scheduled messages, so two rows can be alike.
    while (fresh.has(id)) id += '\0';
    fresh.set(id, { id, item, isGone: false });
  }

  const isAimedAt = list.current?.matches(':hover, :has(:focus-visible)');
  const isHeld = shown.current.subject === subject && (isAimedAt || isTouchScreen());
  const before = isHeld ? shown.current.rows : [];
  const kept = before.map((row) => fresh.get(row.id) ?? { ...row, isGone: true });
  const keptIds = new Set(kept.map(({ id }) => id));
  const added = [...fresh.values()].filter(({ id }) => !keptIds.has(id));
  // A pointer can rest on a busy list for hours.
  const room = Math.max(0, items.length + PAGE_SIZE - kept.length);
  shown.current = { subject, rows: [...kept, ...added.slice(0, room)] };
  return shown.current.rows;
}

function isTouchScreen(): boolean {
  return matchMedia('(pointer: coarse)').matches;
}
