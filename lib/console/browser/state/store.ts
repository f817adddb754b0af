import { useLayoutEffect, useState } from 'preact/hooks';

/** Values by name that outlive the component which shows them. */
export class Store<Item> {
  private items: ReadonlyMap<string, Item>;
  private readonly readers = new Set<(items: ReadonlyMap<string, Item>) => void>();

  constructor(entries: readonly [string, Item][] = []) {
    this.items = new Map(entries);
  }

  all(): ReadonlyMap<string, Item> {
    return this.items;
  }

  get(name: string): Item | undefined {
    return this.items.get(name);
  }

  set(name: string, item: Item): void {
    this.replace(new Map(this.items).set(name, item));
  }

  delete(name: string): void {
    this.replace(new Map([...this.items].filter(([each]) => each !== name)));
  }

  /** A hook: the component is drawn again at each change. */
  use(): ReadonlyMap<string, Item> {
    const [, redraw] = useState(this.items);
    useLayoutEffect(() => {
      this.readers.add(redraw);
      return () => void this.readers.delete(redraw);
    }, []);
    return this.items;
  }

  private replace(items: ReadonlyMap<string, Item>): void {
    this.items = items;
    for (const redraw of this.readers) redraw(items);
  }
}
