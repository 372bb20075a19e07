import {
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { join, relative, sep } from 'node:path';
import { PermanentError } from '../domain/errors';
import { GitError, recordsOf, runGit, type GitCall } from './git';
import { foldersOf, shown } from './paths';
import { checkPath, type Entry } from './tree';

/** Listing files runs no filter. These keep it from running or fetching anything else. */
const INERT = ['core.fsmonitor=', 'core.hooksPath=/dev/null'].flatMap((setting) => ['-c', setting]);

export type GitVariables = Record<string, string | undefined>;

/** These outrank the repository's own configuration, such as a `protocol.*.allow`. */
const INERT_VARIABLES = {
  GIT_ALLOW_PROTOCOL: 'none',
  GIT_NO_LAZY_FETCH: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
};

/** Git in the user's own repository. Only for commands that neither write nor compare with the disk. */
export function inertGit(
  cwd: string,
  variables: GitVariables,
  args: string[],
  call?: Partial<GitCall>,
): Promise<Buffer> {
  return runGit([...INERT, ...args], { ...call, cwd, env: { ...variables, ...INERT_VARIABLES } });
}

export interface WorkingFile {
  path: string;
  kind: Entry['kind'];
  size: number;
  isTracked: boolean;
}

export interface WorkingTree {
  /** With no link in it. */
  root: string;
  /** The folder that was given, from the root. Absent where it is the root. */
  directory?: string;
  files: WorkingFile[];
  /** Submodules, and other repositories inside this one. */
  nested: string[];
}

/**
 * What is on disk of the tracked files and of those that git does not ignore, in the whole
 * repository around `folder`. `extraPaths` count as not ignored. It writes nothing.
 */
export async function listWorkingTree(
  folder: string,
  variables: GitVariables,
  extraPaths: string[] = [],
): Promise<WorkingTree> {
  const root = await rootAround(folder, variables);
  const directory = relative(root, realpathSync.native(folder)).replaceAll(sep, '/') || undefined;
  const git = (...args: string[]): Promise<Buffer> => inertGit(root, variables, args);
  const [staged, others, fileMode] = await Promise.all([
    git('ls-files', '-z', '--stage'),
    git('ls-files', '-z', '--others', '--exclude-standard'),
    git('config', '--type=bool', '--default=true', 'core.fileMode'),
  ]);
  const modes = new Map<string, string | undefined>([
    ...[...recordsOf(others), ...extraPaths].map((path) => [path, undefined] as const),
    ...recordsOf(staged).map(
      (line) => [line.slice(line.indexOf('\t') + 1), line.slice(0, 6)] as const,
    ),
  ]);
  const trustsDisk = fileMode.toString().trim() === 'true';
  const statOf = statsWithin(root);
  const tree: WorkingTree = { root, directory, files: [], nested: [] };
  for (const [path, mode] of modes) {
    if (mode === '160000' || path.endsWith('/')) {
      tree.nested.push(path.replace(/\/$/, ''));
      continue;
    }
    checkPath(path);
    const stats = statOf(path);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    const asIndexed = mode === '100755' ? 'executable' : 'file';
    const kind = trustsDisk || stats.isSymbolicLink() ? kindOf(stats) : asIndexed;
    tree.files.push({ path, kind, size: stats.size, isTracked: mode !== undefined });
  }
  // Such as a new project under a home folder that is itself a repository.
  if (
    directory &&
    !tree.files.some(({ path, isTracked }) => isTracked && path.startsWith(`${directory}/`))
  ) {
    throw new PermanentError(
      `"${folder}" lies inside the repository at "${root}", which tracks nothing in it. Run "git add" ` +
        'there to send that whole repository, or "git init" to make it one of its own.',
    );
  }
  return tree;
}

export function kindOf(stats: Stats): Entry['kind'] {
  if (stats.isSymbolicLink()) return 'symlink';
  return stats.mode & 0o100 ? 'executable' : 'file';
}

export function readEntry(root: string, path: string, kind: Entry['kind']): Entry {
  const place = join(root, path);
  try {
    return {
      kind,
      bytes: kind === 'symlink' ? readlinkSync(place, 'buffer') : readFileSync(place),
    };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new PermanentError(`The repository's file ${shown(path)} cannot be read (${code}).`);
  }
}

/** The top of the working tree, with no link in it. */
export async function rootAround(folder: string, variables: GitVariables): Promise<string> {
  const cwd = realpathSync.native(folder);
  try {
    const top = await inertGit(cwd, variables, ['rev-parse', '--show-toplevel']);
    const root = realpathSync.native(top.toString().replace(/\n$/, ''));
    // A repository's own configuration can name any folder as its working tree.
    if (!existsSync(join(root, '.git')) || relative(root, cwd).split(sep)[0] === '..') {
      throw new GitError(`its configuration names "${root}" as the working tree`);
    }
    return root;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new PermanentError(
      `"${folder}" is not the working tree of a git repository. Run "git init" there, or give a ` +
        `tar.gz of it. Git says: ${error.message}.`,
    );
  }
}

/** The index may list a file whose folder has since become a link. To git that file is gone. */
export function statsWithin(root: string): (path: string) => Stats | undefined {
  const realFolders = new Set<string>();
  const stat = (path: string): Stats | undefined =>
    lstatSync(join(root, path), { throwIfNoEntry: false });
  return (path) => {
    for (const folder of [...foldersOf(path)].reverse()) {
      if (!realFolders.has(folder) && !stat(folder)?.isDirectory()) return undefined;
      realFolders.add(folder);
    }
    return stat(path);
  };
}
