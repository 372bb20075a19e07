import type { Files } from '../../../src/domain/ports/repo';
import { hunksBetween } from '../../../src/judge/source/hunks';
import { findRemovedApi } from '../../../src/judge/source/removed-api';

type Texts = Record<string, string | undefined>;

const filesOf = (texts: Texts): Files => ({
  files: Object.keys(texts)
    .filter((path) => texts[path] !== undefined)
    .map((path) => ({ path, kind: 'file', size: 1 })),
  read: (path) =>
    texts[path] === undefined ? undefined : { kind: 'file', bytes: Buffer.from('') },
  readText: async (path) => texts[path],
});

async function removed(base: Texts, edits: Texts) {
  const edited = Object.entries(edits).map(([path, after = '']) => {
    const before = base[path] ?? '';
    return { path, before, after, hunks: hunksBetween(before, after) };
  });
  const files = { before: filesOf(base), after: filesOf({ ...base, ...edits }) };
  const { used, unused } = await findRemovedApi(files, edited, (path) => path.includes('test'));
  return {
    used: used.map(({ name, file, line }) => `${file}:${line} ${name}`),
    unused: unused.map(({ name }) => name),
  };
}

const COMMON = ['exports.boxes = 1;\nexports.label = 2;', 'exports.boxes = 1;'];
const LISTED = ['module.exports = { boxes, label() {} };', 'module.exports = { boxes };'];
const ES = ['export const boxes = 1, label = 2;', 'export const boxes = 1;\nconst label = 2;'];
const TYPE = ['export interface label { a: 1 }\nexport function f() {}', 'export function f() {}'];

test.each([
  [COMMON, "const { label } = require('./ship.js');"],
  [COMMON, "const { label: name } = require('./ship');"],
  [LISTED, "const ship = require('./ship.js'); ship.label();"],
  [LISTED, "require('./ship.js').label();"],
  [ES, "import { label as name } from './ship.js';"],
  [ES, "import * as ship from './ship.js'; ship.label;"],
  [ES, "export { label } from './ship.js';"],
  [ES, "const { label } = await import('./ship.js');"],
  [ES, "import { label } from './all';"],
  [TYPE, "import type { label } from './ship.js';"],
])('an export that is gone blocks, case %#: %j', async ([before, after], cli) => {
  const base = { 'ship.ts': before, 'cli.ts': cli, 'all/index.ts': "export * from '../ship';" };
  const found = await removed(base, { 'ship.ts': after });
  expect(found).toEqual({ used: ['cli.ts:1 label'], unused: [] });
});

const SHOP = { 'ship.js': COMMON[0], 'cli.js': "const { label } = require('./ship.js');" };

test('a deleted file takes its exports with it', async () => {
  const found = await removed(SHOP, { 'ship.js': undefined });
  expect(found).toEqual({ used: ['cli.js:1 label'], unused: ['boxes'] });
});

test.each([
  ['its user goes too', { 'ship.js': COMMON[1], 'cli.js': 'const label = 1;' }, ['label']],
  ['the exports are computed', { 'ship.js': "module.exports = { ...require('./a') };" }, []],
  ['the file changes its ending', { 'ship.js': undefined, 'ship.ts': ES[0] }, []],
  [
    'it moves and is passed on',
    {
      'ship.js': "export * from './label.js';\nexport let boxes;",
      'label.js': 'export let label;',
    },
    [],
  ],
])('nothing blocks where %s', async (_, edits, unused) => {
  expect(await removed(SHOP, edits)).toEqual({ used: [], unused });
});

test.each([
  [['shop/cli.py:1 label'], 'from .ship import boxes, label'],
  [['shop/cli.py:2 label'], 'from shop import ship\nship.label()'],
  [['shop/cli.py:2 label'], 'import shop.ship\nshop.ship.label()'],
  [[], 'try:\n    from .ship import label\nexcept ImportError:\n    pass'],
  [[], 'from .other import label'],
])('in Python, %j for %j', async (used, cli) => {
  const boxes = 'def boxes():\n    label = 1\n';
  const base = {
    'shop/__init__.py': '',
    'shop/ship.py': `${boxes}def label(): pass\n`,
    'shop/other.py': 'label = 1',
    'shop/cli.py': cli,
  };
  expect((await removed(base, { 'shop/ship.py': boxes })).used).toEqual(used);
});

test('in Go, a name may move within its package, and may not leave it', async () => {
  const [empty, label] = ['package ship\n', 'package ship\nfunc Label() {}\n'];
  const main = 'package main\nimport "example.com/shop/ship"\nfunc main() { ship.Label() }\n';
  const base = { 'ship/ship.go': label, 'cmd/main.go': main };
  expect((await removed(base, { 'ship/ship.go': empty })).used).toEqual(['cmd/main.go:3 Label']);
  const moved = await removed(base, { 'ship/ship.go': empty, 'ship/label.go': label });
  expect(moved).toEqual({ used: [], unused: [] });
});
