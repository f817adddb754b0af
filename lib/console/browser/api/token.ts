const STORAGE_KEY = 'lastq-token';
const TOKEN_IN_LINK = /^#token=([\w-]+)/;

/** Moves the token of a `lastq console` link out of the address bar, to where other tabs find it. */
export function adoptToken(address = '/'): boolean {
  const token = TOKEN_IN_LINK.exec(location.hash)?.[1];
  if (!token) return false;
  localStorage.setItem(STORAGE_KEY, token);
  history.replaceState(null, '', address);
  return true;
}

export function authorization(): Record<string, string> {
  const token = localStorage.getItem(STORAGE_KEY);
  return token ? { authorization: `Bearer ${token}` } : {};
}
