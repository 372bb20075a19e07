import { join, posix } from 'node:path';
import { writeTree } from './check-out';
import { commitTrees, withScratchGit } from './scratch-git';
import { recordsOf } from './git';
import type { RepoSettings } from './settings';
import type { Entry, Tree } from './tree';

const EMPTY: Entry = { kind: 'file', bytes: Buffer.alloc(0) };
const LIST = ['ls-files', '-z', '--cached', '--ignored', '--exclude-per-directory=.gitignore'];

/** Those of the paths that the tree's `.gitignore` files match. */
export async function ignoredAmong(
  paths: string[],
  tree: Tree,
  settings: RepoSettings,
): Promise<string[]> {
  const rules = [...tree].filter(
    ([path, { kind }]) => kind !== 'symlink' && posix.basename(path) === '.gitignore',
  );
  if (paths.length === 0 || rules.length === 0) return [];
  return withScratchGit(settings, {}, async (git) => {
    const folder = join(git.folder, 'files');
    await writeTree(new Map(rules), folder);
    await commitTrees(git, { asked: new Map(paths.map((path) => [path, EMPTY])) });
    await git.run(['read-tree', 'asked']);
    return recordsOf(await git.run(LIST, { cwd: folder, env: { GIT_WORK_TREE: folder } }));
  });
}
