import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { goTo, type Place } from '../state/place';

export function KeySearch({ place, label }: { place: Place; label: string }): VNode {
  const { queue, tab, state, key = '' } = place;
  const [typed, setTyped] = useState(key);
  useEffect(() => setTyped(key), [key]);
  const search = (event: Event): void => {
    event.preventDefault();
    goTo({ queue, tab, state, key: typed });
  };
  return (
    <form role="search" onSubmit={search}>
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        autocapitalize="off"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <button>Search</button>
    </form>
  );
}
