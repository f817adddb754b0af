export function textToBase64(text: string): string {
  const bytes = new TextEncoder().encode(text);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/** Nothing, unless the bytes are text that would come out of a text field unchanged. */
export function base64ToText(base64: string): string | undefined {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const text = new TextDecoder().decode(bytes);
  const hasControls = /[^\P{Cc}\n\t]/u.test(text);
  return !hasControls && textToBase64(text) === base64 ? text : undefined;
}
