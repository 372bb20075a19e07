import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

const ROOT = join(__dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

const sources = new Map(
  ['src', 'workflows', 'activities']
    .flatMap((top) =>
      readdirSync(join(ROOT, top), { recursive: true }).map((path) => `${top}/${path}`),
    )
    .filter((path) => path.endsWith('.ts'))
    .map((path) => [path, read(path)]),
);

type Edge = [from: string, to: string];

const imports = [...sources].flatMap(([from, text]) =>
  [...text.matchAll(/(?:\bfrom |^import |\bimport\()'(\.[^']*)'/gm)].flatMap(([, name]) => {
    const stem = posix.join(from, '..', name).replace(/\.js$/, '');
    const to = [`${stem}.ts`, `${stem}/index.ts`].find((path) => sources.has(path));
    return to ? [[from, to] as Edge] : [];
  }),
);

function cyclesIn(edges: Edge[]): string[] {
  const next = new Map<string, Set<string>>();
  for (const [from, to] of edges) next.set(from, (next.get(from) ?? new Set<string>()).add(to));
  const done = new Set<string>();
  const walk = (node: string, way: string[]): string[] => {
    if (way.includes(node)) return [[...way.slice(way.indexOf(node)), node].join(' -> ')];
    if (done.has(node)) return [];
    done.add(node);
    return [...(next.get(node) ?? [])].flatMap((to) => walk(to, [...way, node]));
  };
  return [...next.keys()].flatMap((node) => walk(node, []));
}

/** The sibling folders that an import runs between. A parent's own files may use its folders, and be used. */
function foldersOf(edge: Edge): Edge[] {
  const [from, to] = edge.map((path) => posix.dirname(path.replace(/^src\//, '')).split('/'));
  const depth = from.findIndex((name, at) => name !== to[at]);
  if (depth < 0 || depth >= to.length || from[0] === '.' || to[0] === '.') return [];
  return [[from, to].map((names) => names.slice(0, depth + 1).join('/')) as Edge];
}

test('the search sees a cycle between folders whose files form none', () => {
  const edges: Edge[] = [
    ['src/x/a/1.ts', 'src/x/b/1.ts'],
    ['src/x/b/deep/2.ts', 'src/x/a/2.ts'],
    ['src/x/index.ts', 'src/x/a/1.ts'],
  ];
  expect(cyclesIn(edges)).toEqual([]);
  expect(cyclesIn(edges.flatMap(foldersOf))).toEqual(['x/a -> x/b -> x/a']);
  expect(imports.length).toBeGreaterThan(sources.size);
});

test('no file imports itself by way of others', () => {
  expect(cyclesIn(imports)).toEqual([]);
});

test('no folder imports itself by way of its siblings', () => {
  // Ports are written in the domain's words, and the domain's rules in theirs.
  const edges = imports.flatMap(foldersOf).filter(([from]) => from !== 'domain/ports');
  expect(cyclesIn(edges)).toEqual([]);
});

test("only list.ts reaches into a language's toolchain", () => {
  const LIST = 'src/toolchains/list.ts';
  const folders = imports
    .filter(([from, to]) => from === LIST && /^src\/toolchains\/\w+\//.test(to))
    .map(([, to]) => `${posix.dirname(to)}/`);
  expect(folders).toContain('src/toolchains/go/');
  const reachesIn = ([from, to]: Edge) =>
    from !== LIST && folders.some((folder) => to.startsWith(folder) && !from.startsWith(folder));
  expect(imports.filter(reachesIn)).toEqual([]);
});

test('no exported type shares its name with another', () => {
  const places = new Map<string, string[]>();
  for (const [path, text] of sources) {
    const declared = /^export (?:abstract )?(?:type|interface|class|enum) (\w+)/gm;
    for (const [, name] of text.matchAll(declared)) {
      // An alias that gives a constant of the same name its type is the same word.
      if (new RegExp(`^export const ${name}\\b`, 'm').test(text)) continue;
      places.set(name, [...(places.get(name) ?? []), path]);
    }
  }
  expect(places.get('Toolchain')).toEqual(['src/toolchains/toolchain.ts']);
  expect([...places].filter(([, paths]) => paths.length > 1)).toEqual([]);
});

test.each(['docs/architecture.md', 'CONTRIBUTING.md'])('%s names no path that is gone', (page) => {
  const path =
    /(?<![\w/-])(?:src|workflows|activities|runners|test|bench|scripts|ui|\.ci)\/[\w./-]*[\w/]/g;
  // Capitals stand for a name of the reader's choice.
  const named = (read(page).match(path) ?? []).map((it) => it.replace(/\/[A-Z]+\b.*/, ''));
  expect(named.length).toBeGreaterThan(5);
  expect(named.filter((it) => !existsSync(join(ROOT, it)))).toEqual([]);
});
