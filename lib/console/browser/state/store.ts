import { useLayoutEffect, useState } from 'preact/hooks';

/** Values by name that outlive the component which shows them. */
export class Store<Item> {
  private items: ReadonlyMap<string, Item> = new Map();
  private readonly readers = new Set<(items: ReadonlyMap<string, Item>) => void>();

  get(name: string): Item | undefined {
    return this.items.get(name);
  }

  set(name: string, item: Item): void {
    this.replace(new Map(this.items).set(name, item));
  }

  remove(isDoomed: (item: Item, name: string) => boolean): void {
    this.replace(new Map([...this.items].filter(([name, item]) => !isDoomed(item, name))));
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
