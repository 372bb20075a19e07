import type { KnownNames } from '../ports/project-runner';
import type { Files } from '../ports/repo';
import { isNamedAs } from './file-names';
import { resolveImport } from './imports';
import { belongsToTests, folderOf, isTestFile, nameOf, stemOf } from './paths';
import { linkTarget, textFilesOf } from './scan';
import { mentions } from './source-text';
import { declarationsOf, languageOf, modulesNamedIn } from './symbols';
import { occurrences, termsOf, type Term } from './terms';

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
const TEST_SUPPORT =
  /(?:^|\/)(?:fixtures?|support|helpers?|utils?|common|testdata|__mocks__)(?:\/|\.\w+$)|(?:conftest|__init__)\.py$|\/mod\.rs$/;
const CONVENTIONS = ['AGENTS.md', 'CLAUDE.md', 'CONTRIBUTING.md', '.github/CONTRIBUTING.md'];

/** BM25, where a term in the path or in a declared name says more than one in the body. */
function score(entries: Entry[], words: string[], request: string): Term[] {
  const terms = words.map((word, index): Term => {
    const holders = entries.filter(({ hits }) => hits[index]).length;
    return [word, Math.log(1 + (entries.length - holders + 0.5) / (holders + 0.5))];
  });
  const average = entries.reduce((sum, { length }) => sum + length, 1) / entries.length;
  const named = new Set(request.match(/[\w$]+(?=[(`])|(?<=\w\.)\w{4,}|\b\w+(?:_|[a-z][A-Z])\w+/g));
  for (const entry of entries) {
    const { path, symbols, hits, length } = entry;
    const [place, declared] = [path.toLowerCase(), symbols.join(' ').toLowerCase()];
    const damping = 0.3 + (0.9 * length) / average;
    for (const [index, [word, weight]] of terms.entries()) {
      const count = hits[index] ?? 0;
      const prominence = 2 * Number(place.includes(word)) + Number(declared.includes(word));
      entry.score += weight * ((2.2 * count) / (count + damping) + prominence);
    }
    if (!languageOf(path)) entry.score /= 3;
    if (mentions(request, path)) entry.score += BONUS.path;
    if (path.includes('.') && mentions(request, nameOf(path))) entry.score += BONUS.name;
    if (symbols.some((symbol) => named.has(symbol))) entry.score += BONUS.symbol;
  }
  return terms;
}

/** What a test's name says that it tests: `ship` for `test_ship.py` and for `ShipTest.java`. */
const subjectOf = (test: string): string =>
  stemOf(test).replace(/^test[_-]|^Test(?=[A-Z])|_test$|(?:Tests?|TestCase|IT)$/, '');

/** The nearest notes at or above `directory`, through a link if they are one. */
export function conventionsOf(
  repo: Files,
  known: Set<string>,
  directory: string,
): string | undefined {
  const found = CONVENTIONS.map((name) =>
    linkTarget(repo, directory ? `${directory}/${name}` : name),
  ).find((path) => path !== undefined && known.has(path));
  return found ?? (directory ? conventionsOf(repo, known, folderOf(directory)) : undefined);
}

/**
 * `leads` are test files that are known to matter, such as those that fail. `directory` is the
 * package to work in, whose files come first. `names` tell the tests of languages not known here.
 */
export async function surveyOf(
  repo: Files,
  request: string,
  leads: string[] = [],
  directory = '',
  names: KnownNames = [],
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
  const isInside = (path: string): boolean => !directory || path.startsWith(`${directory}/`);
  entries.sort(
    (a, b) =>
      Number(isInside(b.path)) - Number(isInside(a.path)) ||
      b.score - a.score ||
      Number(!languageOf(a.path)) - Number(!languageOf(b.path)),
  );

  const ranked = entries.map(({ path }) => path);
  const known = new Set(ranked);
  // In a known language the folder decides: `src/main/java/LoadTest.java` is source.
  const isOtherTest = (path: string): boolean =>
    !languageOf(path) && isNamedAs(names, 'tests', path);
  const code = entries.filter(
    ({ path, score }) => !belongsToTests(path) && !isOtherTest(path) && (score || languageOf(path)),
  );
  const found = code.map(({ path }) => path);
  const usedBy = async (path: string): Promise<string[]> => {
    const text = (await repo.readText(path)) ?? '';
    const used = new Set(
      modulesNamedIn(text).map((from) => resolveImport(path, from, (it) => known.has(it))),
    );
    const language = languageOf(path);
    const isUsed = (other: string): boolean => {
      if (language === 'script' || language === 'python') return used.has(other);
      if (languageOf(other) !== language) return false;
      // A Java class and a Rust module are used by the name of their file.
      return language === 'go' ? folderOf(other) === folderOf(path) : mentions(text, stemOf(other));
    };
    return found.filter(isUsed).slice(0, MOST.sources / 4);
  };
  const usedByAll = async (paths: string[]): Promise<string[]> =>
    (await Promise.all(paths.slice(0, MOST.followed).map(usedBy))).flat();

  const tested = await usedByAll(leads.filter((path) => known.has(path)));
  const first = [...new Set([...tested, ...found.slice(0, MOST.followed)])];
  const sources = [...new Set([...first, ...(await usedByAll(first)), ...found])];
  const [main = ''] = sources;

  // Maven, Cargo, mocha and ava know a test by its folder, so a name is only a hint.
  const tests = ranked.filter(
    (path) =>
      isTestFile(path) ||
      isOtherTest(path) ||
      (belongsToTests(path) && languageOf(path) && !TEST_SUPPORT.test(path)),
  );
  const closeness = async (test: string): Promise<number> =>
    32 * Number(isInside(test)) +
    16 * Number(languageOf(test) === languageOf(main)) +
    4 * Number((await usedBy(test)).includes(main)) +
    2 * Number(subjectOf(test) === stemOf(main)) +
    Number(isTestFile(test));
  const holdsOwnTests = main.endsWith('.rs') && (await repo.readText(main))?.includes('#[test]');
  const lead = leads.find((path) => known.has(path));
  let neighbour = { path: lead ?? (holdsOwnTests ? main : undefined), closeness: -1 };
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
    conventions: conventionsOf(repo, known, directory),
  };
}
