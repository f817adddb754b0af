import { PAGES, textOf } from './markdown';
import { faultsOf } from './samples/faults';
import { samplesOf } from './samples/sample';

const block = (language: string, ...lines: string[]) =>
  ['```' + language, ...lines, '```', ''].join('\n');

const EXAMPLE = 'examples/price-feed/app.ts';

/** Made-up pages, each with the line and the words of its one fault. */
const WRONG: [name: string, markdown: string, line: number, words: string][] = [
  ['a wrong option', block('ts', '', "await client.send('q', 1, { kye: 'a' });"), 3, 'kye'],
  ['a wrong prop', block('ts', "broker.addQueue('q', { lease: 30 });"), 2, 'Duration'],
  ['a wrong use of the stack', block('ts', 'stack.nothing();'), 2, 'Stack'],
  ['an undeclared name', block('ts', 'console.log(worker);'), 2, 'worker'],
  ['a loose type', block('ts', 'export const same = (value) => value;'), 2, "'any'"],
  ['a private import', block('ts', "import { runProgram } from 'lastq';"), 2, 'runProgram'],
  [
    'a name from another sample',
    block('ts', 'const price = 1;') + block('ts', 'console.log(price);'),
    5,
    'price',
  ],
  [
    'a sample that differs from its example',
    `[app.ts](../${EXAMPLE})\n` + block('ts', "import { nothing } from './stack.js';"),
    3,
    './stack.js',
  ],
  ['bad JSON', block('json', '{', '  "a": 1,', '}'), 4, 'JSON'],
  ['bad JSON in a list', '- Item\n\n  ```json\n  { a }\n  ```', 4, 'JSON'],
  ['bad shell', block('sh', 'true', 'fi'), 3, 'syntax error'],
  ['an unknown command', block('sh', 'true', 'lastq sned prices 1'), 3, 'unknown command'],
  ['an unknown flag', block('sh', 'cat a | npx lastq send q \\', '  --kye a'), 2, '--kye'],
  ['an unknown flag of a server', block('sh', 'A=1 npm start -- --prot 0'), 2, '--prot'],
  ['a missing argument', block('sh', 'x=$(lastq value prices)'), 2, 'missing required'],
  ['a bad value', block('sh', 'lastq dev --port many'), 2, 'many'],
  ['bad Python', block('python', 'x = 1', 'def f(:'), 3, 'SyntaxError'],
  ['Java that no test runs', block('java', 'class A {}'), 1, 'Java'],
  ['no language', 'Text\n\n' + block('', 'a'), 3, 'language ""'],
  ['an unknown language', block('typescript', 'a'), 1, 'language "typescript"'],
];

const RIGHT = [
  `[app.ts](../${EXAMPLE})\n`,
  block('ts', textOf(EXAMPLE).trimEnd()),
  block('ts', "const client = 'mine';", 'console.log(client.length);'),
  block(
    'sh',
    `lastq send q '{"a": "b; c"}' --key 'a b' > out.txt 2>&1 # lastq nothing`,
    'lastq dev --port "$PORT" & lastq --help',
    'echo lastq nothing',
  ),
].join('');

let faults: string[];
const faultsOn = (page: string) => faults.filter((fault) => fault.startsWith(`${page}:`));
const madeUp = (name: string) => `docs/${name}.md`;

beforeAll(async () => {
  faults = await faultsOf([
    ...PAGES.flatMap((page) => samplesOf(page)),
    ...WRONG.flatMap(([name, markdown]) => samplesOf(madeUp(name), markdown)),
    ...samplesOf(madeUp('right'), RIGHT),
  ]);
}, 300_000);

test.each(PAGES)('the samples of %s compile', (page) => {
  expect(faultsOn(page)).toEqual([]);
});

test('every fault belongs to a page, and none to the prelude or the options', () => {
  expect(faults.filter((fault) => !/^[^:]+\.md:\d+: /.test(fault))).toEqual([]);
});

test.each(WRONG)('%s is reported with its page and line', (name, _, line, words) => {
  const [fault, ...others] = faultsOn(madeUp(name));
  expect(fault).toContain(`${madeUp(name)}:${line}: `);
  expect(fault.slice(madeUp(name).length)).toContain(words);
  expect(others).toEqual([]);
});

test('an example with relative imports, a name that hides the prelude, and quoting all pass', () => {
  expect(samplesOf(madeUp('right'), RIGHT).map(({ file }) => file)).toEqual([
    EXAMPLE,
    undefined,
    undefined,
  ]);
  expect(faultsOn(madeUp('right'))).toEqual([]);
});
