import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT, textOf, tokensIn } from '../markdown';

export interface Sample {
  readonly page: string;
  /** The page's line that has the sample's first line. */
  readonly line: number;
  readonly language: string;
  readonly text: string;
  /** The file of examples/ that the sample shows in full, if any. */
  readonly file?: string;
}

export function samplesOf(page: string, markdown = textOf(page)): Sample[] {
  const lines = markdown.split('\n');
  const samples: Sample[] = [];
  let linked: string[] = [];
  let searchFrom = 0;
  for (const token of tokensIn(markdown)) {
    if (token.type === 'link') linked.push(join(dirname(page), token.href));
    if (token.type !== 'code') continue;

    // The parser gives no positions, so the block is looked for after the one before it.
    const block = token.raw.trim().split('\n');
    const fence = lines.findIndex((line, index) => index >= searchFrom && line.endsWith(block[0]));
    searchFrom = fence + block.length;
    const file = linked.find((path) => isExample(path) && textOf(path).trimEnd() === token.text);
    samples.push({ page, line: fence + 2, language: token.lang ?? '', text: token.text, file });
    linked = [];
  }
  return samples;
}

const isExample = (path: string) =>
  /^examples\/.+\.\w+$/.test(path) && existsSync(join(ROOT, path));

/** A fault on a line of a sample, counted from 1, as `page:line: message`. */
export function faultAt(sample: Sample, line: number, message: string): string {
  return `${sample.page}:${sample.line + line - 1}: ${message.trim()}`;
}
