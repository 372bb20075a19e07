import { isUtf8 } from 'node:buffer';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from '../domain/errors';
import { decodeText, NOT_TEXT } from '../domain/text-decoding';
import { commitTrees, withScratchGit, type ScratchGit } from './scratch-git';
import { GitError, recordsOf } from './git';
import { pathProblem, shown } from './paths';
import { localSettings, type RepoSettings } from './settings';
import { readCommit } from './sources/commit';
import { differences, only, type Edits, type Tree } from './tree';

const DIFF = ['diff-tree', '--patch', '--binary', '--full-index', '--no-renames', 'old', 'new'];

/** Gives the files at these paths. One that does not exist is left out. */
export type FileSource = (paths: string[]) => Tree;

/**
 * The patch is always UTF-8 with no NUL, so that it travels as a text part and loses no byte. A
 * file whose hunks are not, as in Latin-1, gets git's binary form.
 */
export async function writePatch(
  before: Tree,
  after: Tree,
  settings: RepoSettings,
): Promise<Buffer> {
  const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);
  return withScratchGit(settings, {}, async (git) => {
    await commitTrees(git, { old: before, new: after });
    const patch = await git.run(DIFF);
    if (isText(patch)) return patch;
    await mkdir(join(git.folder, 'info'));
    await writeFile(join(git.folder, 'info', 'attributes'), '* -diff\n');
    const binary = sectionsOf(await git.run(DIFF));
    return Buffer.concat(
      sectionsOf(patch).map((section, n) => (isText(section) ? section : (binary[n] ?? section))),
    );
  });
}

function sectionsOf(patch: Buffer): Buffer[] {
  const sections = patch.toString('latin1').split(/(?<=\n)(?=diff --git )/);
  return sections.map((section) => Buffer.from(section, 'latin1'));
}

/**
 * What a patch changes, or with `reverse` what undoes it. It takes the output of `git diff`,
 * `git format-patch` and `diff -u`. Git applies it to an index, so it can write no file.
 */
export async function readPatch(
  patch: Uint8Array,
  source: FileSource,
  settings: RepoSettings,
  { reverse = false } = {},
): Promise<Edits> {
  const read = await withPatch(patch, settings, (git, text) =>
    applyToIndex(git, text, source, settings, reverse),
  );
  return read ?? new Map();
}

/** Every path that a patch reads or writes. */
export async function pathsOfPatch(
  patch: Uint8Array,
  settings = localSettings(),
): Promise<string[]> {
  return (await withPatch(patch, settings, pathsIn)) ?? [];
}

/** Undefined for an empty patch. */
async function withPatch<Result>(
  patch: Uint8Array,
  settings: RepoSettings,
  work: (git: ScratchGit, text: string) => Promise<Result>,
): Promise<Result | undefined> {
  // PowerShell saves a patch as UTF-16. One that is not text stays bytes, which `latin1` holds.
  const text = Buffer.from(decodeText(patch) ?? patch).toString('latin1');
  if (text.trim() === '') return undefined;
  refuseIncomplete(text);
  let refusal: GitError | undefined;
  for (const reading of readingsOf(text.endsWith('\n') ? text : `${text}\n`)) {
    try {
      return await withScratchGit(settings, {}, (git) => work(git, reading));
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      refusal ??= error;
    }
  }
  throw new PermanentError(
    refusal?.message.includes('No valid patches')
      ? `The patch is ${text.includes('\0') ? NOT_TEXT : 'not a unified diff'}. Make it with "git diff --binary".`
      : `The patch does not apply: ${refusal?.message}.`,
  );
}

/** Git would pass over these parts without a word. */
function refuseIncomplete(text: string): void {
  if (/^Binary files .* differ$/m.test(text)) {
    throw new PermanentError(
      'The patch names a binary file without its content. Make it with "git diff --binary".',
    );
  }
  if (/^(?:(?:new|deleted) file mode|new mode|index \S+) 160000$/m.test(text)) {
    throw new PermanentError('The patch changes a submodule, whose files are not here.');
  }
}

/** In a patch that was saved with CRLF, a line's CR may or may not belong to the patched file. */
function readingsOf(text: string): string[] {
  if (!/^(?:diff --git |--- .*\r\n\+\+\+ ).*\r\n/m.test(text)) return [text];
  const headers = /^((?:diff|index|---|\+\+\+|new|old|deleted|rename|copy|similarity) .*)\r$/gm;
  return [text.replaceAll('\r\n', '\n'), text.replace(headers, '$1')];
}

async function applyToIndex(
  git: ScratchGit,
  text: string,
  source: FileSource,
  settings: RepoSettings,
  reverse: boolean,
): Promise<Edits> {
  const paths = await pathsIn(git, text);
  const before = only(source(paths), paths);
  await commitTrees(git, { old: before });
  await git.run(['read-tree', 'old']);
  await gitApply(git, text, '--cached', ...(reverse ? ['-R'] : []));
  const tree = (await git.run(['write-tree'])).toString().trim();
  return differences(before, await readCommit(git, tree, settings));
}

function gitApply(git: ScratchGit, text: string, ...flags: string[]): Promise<Buffer> {
  const strip = hasPrefixes(text) ? '-p1' : '-p0';
  const input = Buffer.from(text, 'latin1');
  return git.run(['apply', strip, '--whitespace=nowarn', ...flags], { input });
}

async function pathsIn(git: ScratchGit, text: string): Promise<string[]> {
  const list = (...flags: string[]): Promise<Buffer> =>
    gitApply(git, text, '--numstat', '-z', ...flags);
  // Only the reversed listing names what a file was renamed or copied from.
  const listings = await Promise.all([list(), list('-R')]);
  const paths = new Set(listings.flatMap(recordsOf).map((line) => line.replace(/^\S+\t\S+\t/, '')));
  for (const path of paths) {
    const problem = pathProblem(path);
    if (problem) throw new PermanentError(`The patch's path ${shown(path)} ${problem}.`);
  }
  return [...paths];
}

/**
 * Whether names start with a folder that is not the repository's, such as `a/` and `b/`. Trying
 * both ways would not do: a new file applies either way, and would land in the wrong folder.
 */
function hasPrefixes(text: string): boolean {
  if (/^diff --git "?([a-z12])\/.* "?(?!\1)[a-z12]\//m.test(text)) return true;
  if (/^diff --git /m.test(text)) return false;
  const pairs = [...text.matchAll(/^--- "?([^\t\n]+).*\n\+\+\+ "?([^\t\n]+).*\r?\n@@ /gm)];
  return pairs.some(([, from = '', to = '']) => {
    if (from === '/dev/null') return /^[b.]\//.test(to);
    if (to === '/dev/null') return /^[a.]\//.test(from);
    const [fromTop, toTop] = [from, to].map((name) => /^[^/]+(?=\/)/.exec(name)?.[0]);
    if (fromTop === undefined || toTop === undefined || toTop === '..') return false;
    return fromTop !== toTop || toTop === '.';
  });
}
