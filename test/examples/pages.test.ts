import { readFileSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT, tokensOf } from '../docs/markdown';

const FOLDER = 'docs/recipes';
const RECIPES = readdirSync(join(ROOT, FOLDER)).filter((page) => page !== 'README.md');

/** Each block of code, with the file of examples/ that the paragraph before it links to. */
function samplesOf(page: string) {
  const samples: { file?: string; text: string }[] = [];
  let file;
  for (const { type, lang, text, href } of tokensOf(join(FOLDER, page))) {
    if (type === 'code' && lang !== 'sh' && lang !== 'text') samples.push({ file, text });
    if (['code', 'paragraph', 'heading'].includes(type)) file = undefined;
    if (type === 'link' && href.startsWith('../../examples/')) file = join(FOLDER, href);
  }
  return samples;
}

test.each(RECIPES)('each sample of %s is a whole file of examples/', (page) => {
  const samples = samplesOf(page);
  expect(samples).not.toEqual([]);
  expect(samples.filter(({ file }) => !file)).toEqual([]);
  for (const { file, text } of samples) {
    expect({ file, text: `${text}\n` }).toEqual({
      file,
      text: readFileSync(join(ROOT, file), 'utf8'),
    });
  }
});

// The package has the pages, but not examples/.
test('the pages show every file of their programs', () => {
  const shown = RECIPES.flatMap(samplesOf).map(({ file }) => file);
  const files = [...new Set(shown.map((file) => dirname(file)))].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).map((name) => join(folder, name)),
  );
  expect(shown.sort()).toEqual(files.sort());
});

test('the index lists every recipe', () => {
  const links = tokensOf(join(FOLDER, 'README.md')).filter(({ type }) => type === 'link');
  expect(links.map(({ href }) => basename(href))).toEqual(expect.arrayContaining(RECIPES));
});
