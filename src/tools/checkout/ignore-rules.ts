import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { writeTree } from '../../workspace/check-out';
import { recordsOf } from '../../workspace/git';
import { withScratchGit } from '../../workspace/scratch-git';
import type { RepoSettings } from '../../workspace/settings';
import type { Entry } from '../../workspace/tree';

/** Git fails if it is asked of no path that is ignored. */
const ALWAYS_IGNORED = 'ignored';
const ROOT = 'root/';

export interface FolderEntry {
  path: string;
  isFolder: boolean;
}

const keyOf = ({ path, isFolder }: FolderEntry): string => (isFolder ? `${path}/` : path);

/**
 * Says what a checkout's `.gitignore` files hide. Git is shown copies of them in a folder of its
 * own, so it never sees the checkout or its configuration. Answers are kept until a rule changes.
 */
export class IgnoreRules {
  private readonly files = new Map<string, Entry>();
  private readonly answers = new Map<string, boolean>();

  constructor(private readonly settings: RepoSettings) {}

  /** Notes a folder's `.gitignore`, or that it has none. */
  set(folder: string, bytes: Buffer | undefined): void {
    const path = posix.join(ROOT, folder, '.gitignore');
    const known = this.files.get(path)?.bytes;
    if (known && bytes ? known.equals(bytes) : known === bytes) return;
    if (bytes) this.files.set(path, { kind: 'file', bytes });
    else this.files.delete(path);
    this.answers.clear();
  }

  async notIgnored(candidates: FolderEntry[]): Promise<FolderEntry[]> {
    const asked = candidates.filter((each) => !this.answers.has(keyOf(each)));
    if (asked.length > 0 && this.files.size > 0) {
      const ignored = await this.ask(asked);
      for (const each of asked) this.answers.set(keyOf(each), ignored.has(ROOT + each.path));
    }
    return candidates.filter((each) => !this.answers.get(keyOf(each)));
  }

  private ask(candidates: FolderEntry[]): Promise<Set<string>> {
    return withScratchGit(this.settings, {}, async (git) => {
      const folder = join(git.folder, 'rules');
      const paths = [ALWAYS_IGNORED, ...candidates.map(({ path }) => ROOT + path)];
      const above = [...this.files].filter(([rules]) =>
        paths.some((path) => path.startsWith(`${posix.dirname(rules)}/`)),
      );
      const own: Entry = { kind: 'file', bytes: Buffer.from(`/${ALWAYS_IGNORED}\n`) };
      await writeTree(new Map([['.gitignore', own], ...above]), folder);
      for (const { path, isFolder } of candidates) {
        if (isFolder) await mkdir(join(folder, ROOT, path), { recursive: true });
      }
      const printed = await git.run(['check-ignore', '--no-index', '-z', '--stdin'], {
        cwd: folder,
        env: { GIT_WORK_TREE: folder },
        input: `${paths.join('\0')}\0`,
      });
      return new Set(recordsOf(printed));
    });
  }
}
