import type { Repo } from '../ports/repo';
import { importsOf, resolveImport } from './imports';
import { belongsToTests, dialectOf, folderOf, isTestFile, nameOf, stemOf } from './paths';
import { textFilesOf } from './scan';
import { mentions } from './source-text';
import { declarationsOf } from './symbols';
import { occurrences, termsOf, type Term } from './terms';

type Readable = Pick<Repo, 'files' | 'readText'>;

/** What one reading of the whole repository found out about a request. */
export interface Survey {
  terms: Term[];
  /** Files with what they declare, the most relevant first. */
  map: { path: string; symbols: string[] }[];
  /** The files to show, the most relevant first. */
  sources: string[];
  /** The test file whose style new tests should follow. */
  neighbour?: string;
  /** The repository's own notes for those who change it. */
  conventions?: string;
}

interface Entry {
  path: string;
  symbols: string[];
  hits: number[];
  length: number;
  score: number;
}

const MOST = { mapped: 400, symbols: 12, sources: 24, followed: 3, tests: 40, hits: 6 };
const BONUS = { path: 40, name: 25, symbol: 15 };
const CONVENTIONS = ['AGENTS.md', 'CLAUDE.md', 'CONTRIBUTING.md', '.github/CONTRIBUTING.md'];

/** BM25, where a term in the path or in a declared name says more than one in the body. */
function score(entries: Entry[], words: string[], request: string): Term[] {
  const terms = words.map((word, index): Term => {
    const holders = entries.filter(({ hits }) => hits[index]).length;
    return [word, Math.log(1 + (entries.length - holders + 0.5) / (holders + 0.5))];
  });
  const average = entries.reduce((sum, { length }) => sum + length, 1) / entries.length;
  const named = new Set(request.match(/[\w$]+(?=[(`])|\b\w+(?:_|[a-z][A-Z])\w+/g));
  for (const entry of entries) {
    const { path, symbols, hits, length } = entry;
    const [place, declared] = [path.toLowerCase(), symbols.join(' ').toLowerCase()];
    const damping = 0.3 + (0.9 * length) / average;
    for (const [index, [word, weight]] of terms.entries()) {
      const count = hits[index] ?? 0;
      const prominence = 2 * Number(place.includes(word)) + Number(declared.includes(word));
      entry.score += weight * ((2.2 * count) / (count + damping) + prominence);
    }
    if (!dialectOf(path)) entry.score /= 3;
    if (mentions(request, path)) entry.score += BONUS.path;
    if (path.includes('.') && mentions(request, nameOf(path))) entry.score += BONUS.name;
    if (symbols.some((symbol) => named.has(symbol))) entry.score += BONUS.symbol;
  }
  return terms;
}

/** `leads` are test files that are known to matter, such as those that fail. */
export async function surveyOf(
  repo: Readable,
  request: string,
  leads: string[] = [],
): Promise<Survey> {
  const words = termsOf(request);
  const entries: Entry[] = [];
  for await (const { path, text } of textFilesOf(repo)) {
    const lowered = text.toLowerCase();
    entries.push({
      path,
      symbols: declarationsOf(path, text).map(({ name }) => name),
      hits: words.map((word) => occurrences(lowered, word, MOST.hits)),
      length: text.length,
      score: 0,
    });
  }
  const terms = score(entries, words, request);
  entries.sort(
    (a, b) => b.score - a.score || Number(!dialectOf(a.path)) - Number(!dialectOf(b.path)),
  );

  const ranked = entries.map(({ path }) => path);
  const known = new Set(ranked);
  const code = entries.filter(
    ({ path, score }) => !belongsToTests(path) && (score || dialectOf(path)),
  );
  const found = code.map(({ path }) => path);
  const usedBy = async (path: string): Promise<string[]> => {
    const imports = importsOf(path, (await repo.readText(path)) ?? '');
    const used = new Set(
      imports.map(({ from }) => resolveImport(path, from, (it) => known.has(it))),
    );
    const isUsed = (other: string): boolean =>
      dialectOf(path) === 'go'
        ? other.endsWith('.go') && folderOf(other) === folderOf(path)
        : used.has(other);
    return found.filter(isUsed).slice(0, MOST.sources / 4);
  };
  const usedByAll = async (paths: string[]): Promise<string[]> =>
    (await Promise.all(paths.slice(0, MOST.followed).map(usedBy))).flat();

  const tested = await usedByAll(leads.filter((path) => known.has(path)));
  const first = [...new Set([...tested, ...found.slice(0, MOST.followed)])];
  const sources = [...new Set([...first, ...(await usedByAll(first)), ...found])];
  const [main = ''] = sources;

  const byName = ranked.filter(isTestFile);
  const tests =
    byName.length > 0 ? byName : ranked.filter((path) => belongsToTests(path) && dialectOf(path));
  const closeness = async (test: string): Promise<number> =>
    4 * Number((await usedBy(test)).includes(main)) +
    2 * Number(stemOf(test).replace(/^test_|_test$/, '') === stemOf(main)) +
    Number(dialectOf(test) === dialectOf(main));
  let neighbour = { path: leads.find((path) => known.has(path)), closeness: -1 };
  const namesakes = tests.filter((test) => nameOf(test).includes(stemOf(main)));
  const nearby = [...namesakes.slice(0, MOST.tests), ...tests.slice(0, MOST.tests)];
  for (const path of neighbour.path ? [] : nearby) {
    const candidate = { path, closeness: await closeness(path) };
    if (candidate.closeness > neighbour.closeness) neighbour = candidate;
  }

  return {
    terms,
    map: entries
      .slice(0, MOST.mapped)
      .map(({ path, symbols }) => ({ path, symbols: symbols.slice(0, MOST.symbols) })),
    sources: sources.slice(0, MOST.sources),
    neighbour: neighbour.path,
    conventions: CONVENTIONS.find((path) => known.has(path)),
  };
}
