import type { Page } from '../api/calls';
import { goTo, linkTo, type Place } from './place';
import { usePoll, type Polled } from './poll';

export interface Paged<Item> extends Polled<Page<Item>> {
  /** Differs from one page, or search, to another. */
  readonly subject: string;
  readonly number: number;
  /** True if this page has items, or there are other pages. */
  readonly hasAny: boolean;
  readonly first?: () => void;
  readonly previous?: () => void;
  readonly next?: () => void;
}

export type LoadPage<Item> = (
  query: { readonly cursor?: string; readonly limit: string },
  signal: AbortSignal,
) => Promise<Page<Item>>;

export const PAGE_SIZE = 25;

/** The broker reads a bounded number of keys a call, so a page can be empty and not the last. */
const MOST_EMPTY_PAGES = 10;

/** Keeps the page of a list that the address names fresh. */
export function usePages<Item>(place: Place, load: LoadPage<Item>): Paged<Item> {
  const subject = linkTo(place);
  const polled = usePoll(subject, async (signal) => {
    const limit = String(PAGE_SIZE);
    let page = await load({ cursor: place.cursor, limit }, signal);
    for (let skipped = 0; skipped < MOST_EMPTY_PAGES; skipped++) {
      if (page.items.length > 0 || !page.cursor) break;
      page = await load({ cursor: page.cursor, limit }, signal);
    }
    return page;
  });

  // A cursor only leads forward, so the browser's history keeps those of the earlier pages.
  const earlier = (history.state as string[] | null) ?? [];
  const number = Number(place.page) || 1;
  const turnTo = (page: number, cursor: string | undefined, before: string[]) => () => {
    goTo({ ...place, page: cursor && String(page), cursor });
    history.replaceState(before, '');
  };
  const { items = [], cursor } = polled.data ?? {};
  const canGoBack = earlier.length > 0 || number === 2;
  return {
    ...polled,
    subject,
    number,
    hasAny: items.length > 0 || Boolean(place.cursor || cursor),
    first: place.cursor ? turnTo(1, undefined, []) : undefined,
    previous: canGoBack ? turnTo(number - 1, earlier.at(-1), earlier.slice(0, -1)) : undefined,
    next: cursor ? turnTo(number + 1, cursor, [...earlier, place.cursor ?? '']) : undefined,
  };
}
