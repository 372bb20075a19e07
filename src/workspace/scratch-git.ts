import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PermanentError } from '../domain/errors';
import { abandonedIn, fullDiskError, isOnFullDisk, ownPrefix } from '../scratch';
import { GitError, runGit, type GitCall } from './git';
import { MIB, type RepoSettings } from './settings';
import type { Tree } from './tree';

/** Older folders than this and the time limit were left by a killed process. */
const STALE_MS = 3_600_000;
const MODES = { file: '100644', executable: '100755', symlink: '120000' };
/** Fixed, so that equal trees give equal commits on every machine. */
const COMMITTER = 'sparc <sparc@localhost> 946684800 +0000';
const ONE_QUICK_PACK = ['-c', 'fastimport.unpackLimit=0', '-c', 'pack.compression=1'];

export interface ScratchGit {
  folder: string;
  run(args: string[], call?: Partial<GitCall>): Promise<Buffer>;
}

/**
 * Lends an empty bare repository of our own. Git reads nobody's hooks or configuration there, and
 * may use no transport until a call names one.
 */
export async function withScratchGit<Result>(
  settings: RepoSettings,
  options: { objectFormat?: string; signal?: AbortSignal },
  work: (git: ScratchGit) => Promise<Result>,
): Promise<Result> {
  const folder = await newFolder(settings);
  const stopper = new AbortController();
  const seconds = settings.gitTimeLimitMs / 1000;
  const late = `Reading the repository took over ${seconds} seconds (SPARC_REPO_FETCH_SECONDS).`;
  const timer = setTimeout(() => stopper.abort(new PermanentError(late)), settings.gitTimeLimitMs);
  const env = {
    PATH: settings.searchPath,
    LC_ALL: 'C',
    GIT_DIR: folder,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: '',
    // A small pack can describe a huge object.
    GIT_ALLOC_LIMIT: String(Math.max(2 * settings.maxBytes, 256 * MIB)),
  };
  const run: ScratchGit['run'] = async (args, call = {}) => {
    const signals = [stopper.signal, options.signal, call.signal].flatMap((each) => each ?? []);
    const signal = AbortSignal.any(signals);
    try {
      return await runGit(args, { cwd: folder, ...call, signal, env: { ...env, ...call.env } });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (await isOnFullDisk(folder)) throw fullDiskError();
      throw new GitError(error.message.replaceAll(folder, '.'));
    }
  };
  try {
    const format = options.objectFormat ? [`--object-format=${options.objectFormat}`] : [];
    await run(['init', '--quiet', '--bare', '--template=', ...format]);
    return await work({ folder, run });
  } finally {
    clearTimeout(timer);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function newFolder({ cacheDir, gitTimeLimitMs }: RepoSettings): Promise<string> {
  if (cacheDir === undefined) return mkdtemp(join(tmpdir(), 'sparc-git-'));
  const parent = join(cacheDir, 'git');
  await mkdir(parent, { recursive: true, mode: 0o700 });
  for (const path of await abandonedIn(parent, gitTimeLimitMs + STALE_MS)) {
    await rm(path, { recursive: true, force: true });
  }
  return mkdtemp(join(parent, ownPrefix('scratch-')));
}

/** Makes each tree the only commit of a branch. No file is written, so no attribute can apply. */
export async function commitTrees(git: ScratchGit, branches: Record<string, Tree>): Promise<void> {
  const input = Object.entries(branches).flatMap(([branch, tree]) => [
    `commit refs/heads/${branch}\ncommitter ${COMMITTER}\ndata 5\nBase\n`,
    ...[...tree].flatMap(([path, { kind, bytes }]) => [
      `M ${MODES[kind]} inline ${quoted(path)}\ndata ${bytes.length}\n`,
      bytes,
    ]),
  ]);
  await git.run([...ONE_QUICK_PACK, 'fast-import', '--quiet', '--depth=0'], { input });
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
