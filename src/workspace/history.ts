import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { PermanentError } from '../domain/errors';
import { GitError, recordsOf, type GitCall } from './git';
import { shown } from './paths';
import type { RepoLimits } from './settings';
import { readCommit } from './sources/commit';
import type { Entry, Tree } from './tree';
import { inertGit, type GitVariables } from './working-tree';

/** A record of `git ls-files -z -t --stage --debug`. */
const INDEX_RECORD =
  /(?<tag>\S) \d+ (?<id>\w+) \d\t(?<path>[^\0]*)\0.*\n +mtime: (?<seconds>\d+):(?<nanos>\d+)\n.*\n.*\n +size: (?<size>\d+).*\n/g;
const EOL_RECORD = /^i\/(?<index>\S*) +w\/(?<disk>\S*) +attr\/(?<attribute>[^\t]*)\t(?<path>.*)/s;
const SPARSE = 'S';

function isBlob(id: string, { bytes }: Entry): boolean {
  const hash = createHash(id.length === 64 ? 'sha256' : 'sha1');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === id;
}

const orNothing = (error: unknown): undefined => {
  if (!(error instanceof GitError)) throw error;
};

/** The commits of a user's repository. It writes nothing there, and runs no hook or filter. */
export class History {
  constructor(
    private readonly root: string,
    private readonly variables: GitVariables,
    private readonly limits: RepoLimits,
  ) {}

  /** Undefined if the name is no commit here, as `HEAD` is not before the first. */
  commitNamed(name: string): Promise<string | undefined> {
    return this.line('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`);
  }

  /** Where `head` left `base`, which is what a pull request is compared with. */
  mergeBase(base: string, head: string): Promise<string | undefined> {
    return this.line('merge-base', base, head);
  }

  async filesAt(commit: string): Promise<Tree> {
    try {
      return await readCommit(this, commit, this.limits);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw new PermanentError(
        `The commit ${shown(commit)} cannot be read: ${error.message}. A partial clone has to fetch its files first.`,
      );
    }
  }

  /**
   * The files on disk as a commit of them would hold them. Otherwise a checkout with CRLF, with a
   * filter such as LFS, or of a few folders alone would differ from `head` with no edit made.
   */
  async asStored(onDisk: Tree, head: Tree): Promise<Tree> {
    const stored = new Map(onDisk);
    const listing = await this.run(['ls-files', '-z', '-t', '--stage', '--debug']);
    for (const { groups = {} } of listing.toString().matchAll(INDEX_RECORD)) {
      const { tag, id = '', path = '', seconds = 0, nanos = 0, size } = groups;
      const [committed, file] = [head.get(path), onDisk.get(path)];
      if (!committed || file?.bytes.length === committed.bytes.length) continue;
      // Git's own test for a file that has not been touched. Asking git would run the filter.
      const isUntouched = file
        ? file.bytes.length === Number(size) &&
          lstatSync(join(this.root, path), { bigint: true }).mtimeNs ===
            BigInt(seconds) * 1_000_000_000n + BigInt(nanos)
        : tag === SPARSE;
      if (isUntouched && isBlob(id, committed)) stored.set(path, committed);
    }

    const hasCrlf = (path: string): boolean => {
      const { kind, bytes } = stored.get(path) ?? {};
      return (
        kind !== 'symlink' && !!bytes?.includes('\r\n') && !head.get(path)?.bytes.equals(bytes)
      );
    };
    if (![...stored.keys()].some(hasCrlf)) return stored;
    for (const path of (await this.convertedToLf()).filter(hasCrlf)) {
      const { kind, bytes } = stored.get(path) as Entry;
      const text = bytes.toString('latin1').replaceAll('\r\n', '\n');
      stored.set(path, { kind, bytes: Buffer.from(text, 'latin1') });
    }
    return stored;
  }

  run(args: string[], call?: Partial<GitCall>): Promise<Buffer> {
    return inertGit(this.root, this.variables, args, call);
  }

  /** The files whose CRLF git turns into LF when they are added. */
  private async convertedToLf(): Promise<string[]> {
    const setting = (await this.line('config', '--type=bool-or-str', 'core.autocrlf')) ?? 'false';
    const all = ['ls-files', '-z', '--eol', '--cached', '--others', '--exclude-standard'];
    return recordsOf(await this.run(all)).flatMap((record) => {
      const { index, disk, attribute = '', path = '' } = EOL_RECORD.exec(record)?.groups ?? {};
      const [rule = ''] = attribute.split(' ');
      const isAutomatic = rule === 'text=auto' || (rule === '' && setting !== 'false');
      const isPlainText = disk !== '-text' && index !== 'crlf' && index !== 'mixed';
      return rule === 'text' || (isAutomatic && isPlainText) ? path : [];
    });
  }

  private line(...args: string[]): Promise<string | undefined> {
    return this.run(args).then((output) => output.toString().trim(), orNothing);
  }
}
