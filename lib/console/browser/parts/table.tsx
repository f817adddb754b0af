import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AnyMessage, Message } from '../api/calls';
import { useProblem } from '../state/notices';
import type { Paged } from '../state/paging';
import { refreshAll } from '../state/poll';
import { useSteadyRows, type Row } from '../state/steady-rows';
import { Button } from './button';
import { Details } from './details';
import { Key, Text, nameOf } from './text';

export interface Column<Item> {
  readonly title: string;
  /** Sets the column's width, and its place on a phone. */
  readonly kind: 'state' | 'content' | 'number' | 'time';
  readonly cell: (item: Item) => VNode | string;
}

interface TableProps<Item> {
  readonly label: string;
  readonly paged: Paged<Item>;
  readonly idOf: (item: Item) => string;
  readonly keyTitle: string;
  readonly columns: readonly Column<Item>[];
  /** Each row's buttons, by their text. */
  readonly actions: Readonly<Record<string, (item: Item) => void>>;
  /** Lets a message's details offer Edit and send. */
  readonly onEdit?: (message: AnyMessage) => void;
  readonly empty: string;
}

export function Table<Item extends Message>(props: TableProps<Item>): VNode {
  const { label, paged, idOf, keyTitle, columns, onEdit, empty } = props;
  const [opened, setOpened] = useState<Item>();
  const region = useRef<HTMLElement>(null);
  const body = useRef<HTMLTableSectionElement>(null);
  const [updates, setUpdates] = useState(0);
  const items = paged.data?.items ?? [];
  const rows = useSteadyRows(body, `${updates} ${paged.subject}`, items, idOf);
  const isOutdated = rows.some(({ item }, index) => item !== items[index]);
  const update = (): void => {
    setUpdates(updates + 1);
    refreshAll();
  };
  useProblem(paged.error);

  const focused = document.activeElement;
  const hadFocus = region.current?.contains(focused);
  // When the focused row moves or goes, the browser would send the keyboard to the page's top.
  useLayoutEffect(() => {
    if (!hadFocus || document.activeElement !== document.body) return;
    const target = focused?.isConnected ? (focused as HTMLElement) : region.current;
    target?.focus({ preventScroll: true });
  });

  return (
    <section ref={region} aria-label={label} tabIndex={-1} data-stale={Boolean(paged.error)}>
      {/* The pager is above the rows, so that it stays where it is from page to page. */}
      <div class="pager">
        <span class="muted">Page {paged.number}</span>
        <Button kind={isOutdated ? 'primary' : undefined} onClick={update}>
          Update list
        </Button>
        <Button onClick={paged.first}>First</Button>
        <Button onClick={paged.previous}>Previous</Button>
        <Button onClick={paged.next}>Next</Button>
      </div>
      {rows.length === 0 ? (
        <p class="placeholder">
          <Text>{placeholderOf(paged, empty)}</Text>
        </p>
      ) : (
        <table class="messages">
          <thead>
            <tr>
              <th scope="col" class="name">
                {keyTitle}
              </th>
              {columns.map(({ title, kind }) => (
                <th scope="col" class={kind}>
                  {title}
                </th>
              ))}
              <th scope="col" class="row-actions">
                Actions
              </th>
            </tr>
          </thead>
          <tbody ref={body}>{rows.map((row) => rowOf(row, props, setOpened))}</tbody>
        </table>
      )}
      {opened && <Details message={opened} onEdit={onEdit} onClose={() => setOpened(undefined)} />}
    </section>
  );
}

function rowOf<Item extends Message>(
  { id, item, isGone }: Row<Item>,
  { columns, actions }: TableProps<Item>,
  onOpen: (item: Item) => void,
): VNode {
  return (
    <tr key={id} data-gone={isGone}>
      <th scope="row" class="name">
        <Button kind="key" onClick={() => onOpen(item)}>
          <Key>{item.key ?? item.id}</Key>
        </Button>
      </th>
      {columns.map(({ kind, cell }) => (
        <td class={kind}>
          {isGone && kind === 'state' ? <span class="badge">Left the list</span> : cell(item)}
        </td>
      ))}
      <td class="row-actions">
        {Object.entries(actions).map(([text, run]) => (
          <Button label={`${text} ${nameOf(item)}`} onClick={!isGone && (() => run(item))}>
            {text}
          </Button>
        ))}
      </td>
    </tr>
  );
}

function placeholderOf({ data, error, first, next }: Paged<unknown>, empty: string): string {
  if (!data) return error ? 'Nothing could be read.' : 'Loading…';
  if (next) return 'None so far. Next searches further.';
  return first ? 'There are no more.' : empty;
}
