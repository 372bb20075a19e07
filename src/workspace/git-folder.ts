import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commitTrees, withScratchGit } from './scratch-git';
import type { RepoSettings } from './settings';
import type { Entry, Tree } from './tree';

const FIXED_FILES = {
  HEAD: 'ref: refs/heads/main\n',
  config: `[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
[gc]
\tauto = 0
[user]
\tname = sparc
\temail = sparc@localhost
`,
  // The commit holds the bytes that are on disk. Converting them would show files as changed.
  'info/attributes': '* -text -eol -filter -ident -working-tree-encoding\n',
};

/**
 * The files of a `.git` whose one commit is the tree. They are kept in memory and written anew for
 * each checkout, so that code under test shares no file with a later run.
 */
export function gitFolderOf(tree: Tree, settings: RepoSettings): Promise<Tree> {
  return withScratchGit(settings, {}, async (git) => {
    await commitTrees(git, { main: tree });
    await git.run(['read-tree', 'main']);
    const packs = await readdir(join(git.folder, 'objects', 'pack'));
    const files = new Map<string, Entry>();
    const add = (name: string, bytes: Buffer): void =>
      void files.set(`.git/${name}`, { kind: 'file', bytes });
    for (const [name, text] of Object.entries(FIXED_FILES)) add(name, Buffer.from(text));
    for (const name of ['index', 'refs/heads/main', ...packs.map((it) => `objects/pack/${it}`)]) {
      add(name, await readFile(join(git.folder, name)));
    }
    return files;
  });
}
