import { useEffect, useState } from 'preact/hooks';
import { searchOf } from '../api/request';

/** What the page shows. It is kept in the address, so that Back, reload and links all work. */
export interface Place {
  readonly queue?: string;
  readonly topic?: string;
  readonly tab?: string;
  readonly state?: string;
  /** What was searched for. */
  readonly key?: string;
  readonly page?: string;
  readonly cursor?: string;
}

export function linkTo(place: Place): string {
  return `#${searchOf({ ...place }).slice(1)}`;
}

export function goTo(place: Place): void {
  location.hash = linkTo(place);
}

export function usePlace(): Place {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = (): void => setHash(location.hash);
    update();
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
