const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export function formatCount(count: number, hasMore = false): string {
  return count.toLocaleString('en') + (hasMore ? '+' : '');
}

export function plural(count: number, noun: string, hasMore = false): string {
  const ending = count === 1 && !hasMore ? '' : 's';
  return `${formatCount(count, hasMore)} ${noun}${ending}`;
}

/** Rounded down to its two largest units, such as "1 min 50 s". */
export function roughDuration(ms: number): string {
  const [large = UNITS[3], small] = UNITS.filter(([, unitMs]) => ms >= unitMs);
  const whole = `${Math.floor(ms / large[1])} ${large[0]}`;
  const rest = small ? Math.floor((ms % large[1]) / small[1]) : 0;
  return small && rest > 0 ? `${whole} ${rest} ${small[0]}` : whole;
}

export function exactDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, unitMs]) => ms % unitMs === 0) ?? ['ms', 1];
  return `${ms / size} ${unit}`;
}

export function relativeTime(instant: string): string {
  const ms = Date.parse(instant) - Date.now();
  if (Math.abs(ms) < 1000) return 'now';
  return ms > 0 ? `in ${roughDuration(ms)}` : `${roughDuration(-ms)} ago`;
}

const STRING_OR_PUNCTUATION = /"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]/g;

/** Lays out compact JSON without parsing it, so every number keeps its digits. */
export function indentJson(json: string): string {
  let depth = 0;
  const newLine = (change: number): string => `\n${'  '.repeat((depth += change))}`;
  return json.replace(STRING_OR_PUNCTUATION, (token) => {
    if (token === '{' || token === '[') return token + newLine(1);
    if (token === '}' || token === ']') return newLine(-1) + token;
    if (token === ',') return token + newLine(0);
    return token === ':' ? ': ' : token;
  });
}
