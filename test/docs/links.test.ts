import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Slugger from 'github-slugger';
import { filesUnder, PAGES, ROOT, textOf, tokensIn, tokensOf } from './markdown';

const SOURCES = ['lib', 'cdk', 'functions', 'examples'].flatMap(filesUnder);

/** How a comment, a message or an alarm's description names a page. */
const MENTION = /\bdocs\/[\w/-]+\.md(#[\w-]+)?/g;

const anchors = new Map<string, string[]>();

function anchorsOf(page: string) {
  if (!anchors.has(page)) {
    const slugger = new Slugger();
    const wordsOf = (token) => token.tokens?.map(wordsOf).join('') ?? token.text;
    const headings = tokensOf(page).filter(({ type }) => type === 'heading');
    anchors.set(
      page,
      headings.map((heading) => slugger.slug(wordsOf(heading))),
    );
  }
  return anchors.get(page);
}

function exists(target: string, anchor?: string) {
  if (target.startsWith('..') || !existsSync(join(ROOT, target))) return false;
  return anchor === undefined || (target.endsWith('.md') && anchorsOf(target).includes(anchor));
}

function brokenLinks(page: string, markdown = textOf(page)): string[] {
  const lines = markdown.split('\n');
  const lineOf = (link: string) =>
    1 + lines.findIndex((line) => line.includes(`(${link})`) || line.includes(`]: ${link}`));
  const resolves = (link: string) => {
    const [path, anchor] = link.split('#').map(decodeURIComponent);
    return exists(path ? join(dirname(page), path) : page, anchor);
  };
  return tokensIn(markdown)
    .filter(({ type }) => type === 'link' || type === 'image')
    .map(({ href }) => href)
    .filter((link) => !/^[a-z]+:/.test(link) && !resolves(link))
    .map((link) => `${page}:${lineOf(link)}: ${link}`);
}

function brokenMentions(file: string, text = textOf(file)): string[] {
  return text
    .split('\n')
    .flatMap((line, index) =>
      (line.match(MENTION) ?? [])
        .filter((mention) => !exists(...(mention.split('#') as [string, string?])))
        .map((mention) => `${file}:${index + 1}: ${mention}`),
    );
}

test.each(PAGES)('the links of %s resolve', (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

test('the pages and headings that the source mentions exist', () => {
  expect(SOURCES.flatMap((file) => brokenMentions(file))).toEqual([]);
});

test('files in subfolders are found', () => {
  expect(SOURCES).toContain(join('lib', 'cli', 'commands', 'send.ts'));
});

test('a link is broken if its file or its anchor is missing', () => {
  const markdown = [
    '[Good](../http-api.md#plain-queues), [a folder](../../examples) and [a site](https://example.com).',
    '',
    '- [No heading](../http-api.md#nowhere)',
    '',
    '| ![No file](http-api.md) |',
    '| --- |',
  ].join('\n');
  expect(brokenLinks('docs/recipes/page.md', markdown)).toEqual([
    'docs/recipes/page.md:3: ../http-api.md#nowhere',
    'docs/recipes/page.md:5: http-api.md',
  ]);
});

test('a mention is broken if its page or its anchor is missing', () => {
  const source = [
    '// See docs/http-api.md#plain-queues.',
    "const help = 'See docs/http-api.md#nowhere, and docs/recipes/nowhere.md.';",
  ].join('\n');
  expect(brokenMentions('lib/file.ts', source)).toEqual([
    'lib/file.ts:2: docs/http-api.md#nowhere',
    'lib/file.ts:2: docs/recipes/nowhere.md',
  ]);
});
