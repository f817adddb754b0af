import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { marked } from 'marked';

export const ROOT = join(__dirname, '..', '..');

/** The files under a folder, at any depth, as paths from the root. */
export function filesUnder(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)))
    .sort();
}

export const PAGES = ['README.md', ...filesUnder('docs').filter((file) => file.endsWith('.md'))];

export const textOf = (file: string) => readFileSync(join(ROOT, file), 'utf8');

/** Every token of a Markdown text, nested ones included. */
export function tokensIn(markdown: string) {
  const tokens = [];
  marked.walkTokens(marked.lexer(markdown), (token) => {
    tokens.push(token);
  });
  return tokens;
}

export const tokensOf = (page: string) => tokensIn(textOf(page));
