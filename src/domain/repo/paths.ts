import type { Repo, TextEdits } from '../ports/repo';

export type SourceDialect = 'script' | 'python' | 'go';

const TEST_NAME =
  /(?:^|\/)(?:[^/]*[._-](?:test|spec)\.[cm]?[jt]sx?|tests?\.[cm]?[jt]s|test_[^/]*\.py|tests\.py|[^/]*_test\.(?:py|go))$/i;
const TEST_FOLDER =
  /(?:^|\/)(?:tests?|specs?|e2e|testdata|fixtures?|__(?:tests|mocks|snapshots|fixtures)__|test[_-]?(?:utils?|helpers?|support))\//i;
const TEST_SUPPORT =
  /\.snap(?:shot)?$|\.golden$|(?:^|\/)(?:conftest\.py|(?:test[_-]?(?:utils?|helpers?|setup|support)|setup[_-]?tests?)\.\w+)$/i;
const NOT_OURS =
  /(?:^|\/)(?:node_modules|vendor|dist|build|coverage|\.?venv|site-packages|__pycache__)\/|\.min\.\w+$|\.map$|(?:^|\/)(?:[\w-]*[.-]lock(?:\.\w+)?|go\.sum)$/;

const DOCUMENT =
  /\.(?:md|markdown|rst|adoc)$|(?:^|\/)(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|AUTHORS|CONTRIBUTORS|LICEN[CS]E|COPYING|NOTICE)(?:-\w+)?(?:\.txt)?$/i;

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const stemOf = (path: string): string => nameOf(path).replace(/(?<=.)\..*/, '');

export function dialectOf(path: string): SourceDialect | undefined {
  if (/\.[cm]?[jt]sx?$/.test(path)) return 'script';
  if (path.endsWith('.py')) return 'python';
  return path.endsWith('.go') ? 'go' : undefined;
}

/** Named as a runner expects a file of tests to be. */
export const isTestFile = (path: string): boolean => TEST_NAME.test(path);

/** A test, or what tests rest on: helpers, fixtures, snapshots. */
export function belongsToTests(path: string): boolean {
  return TEST_NAME.test(path) || TEST_FOLDER.test(path) || TEST_SUPPORT.test(path);
}

/** Prose, such as a README, a changelog or a licence. */
export const isDocument = (path: string): boolean => DOCUMENT.test(path);

/** Built, vendored or locked: of no use in a prompt. */
export const isGenerated = (path: string): boolean => NOT_OURS.test(path);

/** Undefined when the path would leave the repository. */
export function joinPath(folder: string, relative: string): string | undefined {
  const parts: string[] = [];
  for (const part of `${folder}/${relative}`.split('/')) {
    if (part === '..' && parts.pop() === undefined) return undefined;
    if (!['', '.', '..'].includes(part)) parts.push(part);
  }
  return parts.join('/');
}

/** How a file in `folder` imports `path`. */
export function relativePath(folder: string, path: string): string {
  const from = folder.split('/').filter(Boolean);
  const to = path.split('/');
  while (from.length > 0 && from[0] === to[0]) {
    from.shift();
    to.shift();
  }
  return `${'../'.repeat(from.length) || './'}${to.join('/')}`;
}

export type Reader = Pick<Repo, 'readText'>;

/** Reads the repository as it would be with the changes. */
export function overlay(repo: Reader, changes: TextEdits): Reader {
  return {
    readText: async (path) =>
      Object.hasOwn(changes, path) ? (changes[path] ?? undefined) : repo.readText(path),
  };
}

/** The changes to the paths that fit, and the others. */
export function splitChanges(
  changes: TextEdits,
  fits: (path: string) => boolean,
): [TextEdits, TextEdits] {
  const those = (wanted: boolean): TextEdits =>
    Object.fromEntries(Object.entries(changes).filter(([path]) => fits(path) === wanted));
  return [those(true), those(false)];
}

/** The same text for the same changes, in whatever order they were made. */
export function changesAsJson(changes: TextEdits): string {
  const sorted = Object.entries(changes).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify(Object.fromEntries(sorted));
}
