import { execFile } from 'node:child_process';
import { chmodSync, lstatSync, mkdirSync, rmSync, statfsSync } from 'node:fs';
import { mkdir, readdir, rm, utimes } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { RunnerCall, TestPlan } from '../domain/ports/project-runner';
import type { Workspace } from '../domain/ports/repo';
import type { CommandRun, Shell } from '../domain/ports/shell';
import type { Slots } from '../sandbox/slots';
import { environmentOf, plainEnvironment } from './choose';
import { describeLimit, type JailExit, type Mount } from './jail';
import { INSIDE } from './places';
import { programPath } from './programs';
import type { Settings } from './settings';
import type { Environment, Host, Setup } from './toolchain';
import { furnish, runScript } from './working-copy';

export interface ShellParts {
  hostFor(call: RunnerCall): Promise<Host>;
  setUp(workspace: Workspace, plan: TestPlan, call: RunnerCall): Promise<Setup>;
  /** Apart from the judge's, so that `ls` never waits for a test suite. */
  slots: Slots;
}

const MEGABYTE = 1024 * 1024;
const USUAL_TIME_LIMIT_MS = 120_000;
/** In a file, since an argument is limited to 128 KiB. */
const COMMAND = '/sparc/command';
/** The kernel's limit counts threads too. It holds a fork bomb until the next sample, but not root's. */
const THREADS_FOR_EACH_PROCESS = 4;
const scriptFor = ({ processLimit }: Settings): string =>
  [
    // Given a pipe as its input, even an empty one, rg would search that and not the files.
    `bash -c 'ulimit -u ${THREADS_FOR_EACH_PROCESS * processLimit} 2>/dev/null; eval "$(<${COMMAND})"' bash </dev/null 2>&1`,
    'status=$?',
    // The jail has its own process ids, so this ends just what the command left running.
    'kill -s KILL -- -1',
    'exit $status',
  ].join('\n');
const ENV = {
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  // __pycache__ never enters the change, and spares each command the compiling.
  PYTHONDONTWRITEBYTECODE: '',
};
const NOTHING: Environment = { mounts: [], env: {}, hidden: [], summary: '' };

export async function openShell(parts: ShellParts, call: RunnerCall): Promise<Shell> {
  const { cache } = await parts.hostFor(call);
  return new Promise((resolve, reject) => {
    const removed: Promise<void> = cache.inScratch(async (scratch) => {
      await Promise.all(['workspace', 'tmp'].map((name) => mkdir(join(scratch, name))));
      await new Promise<void>((leave) =>
        resolve(new JailShell(parts, scratch, () => (leave(), removed))),
      );
    });
    removed.catch(reject);
  });
}

class JailShell implements Shell {
  readonly folder: string;
  private readonly tmp: string;
  private environment = NOTHING;
  /** How far the disk's free space fell during commands, since the folder was last measured. */
  private unmeasuredMb = 0;

  constructor(
    private readonly parts: ShellParts,
    private readonly scratch: string,
    readonly close: () => Promise<void>,
  ) {
    this.folder = join(scratch, 'workspace');
    this.tmp = join(scratch, 'tmp');
  }

  async equip(workspace: Workspace, plan: TestPlan | undefined, call: RunnerCall): Promise<string> {
    const found = plan
      ? await environmentOf(await this.parts.setUp(workspace, plan, call))
      : await plainEnvironment(await this.parts.hostFor(call));
    this.environment = (await furnish(this.folder, this.scratch, found)).environment;
    // The setup lays its files now, and links into the last environment's caches lead nowhere.
    if (found.setup) await this.run('find /tmp -xtype l -delete', call);
    return found.summary;
  }

  async run(command: string, call: RunnerCall & { timeLimitMs?: number }): Promise<CommandRun> {
    const host = await this.parts.hostFor(call);
    const { settings, signal } = host;
    const { folder, scratch } = this;
    const timeLimitMs = Math.min(call.timeLimitMs ?? USUAL_TIME_LIMIT_MS, settings.timeLimitMs);
    const exit = await this.parts.slots.use(signal, async () => {
      const mounts = this.safely([
        { at: '/tmp', host: this.tmp, writable: true },
        ...this.environment.mounts,
        ...ripgrep(settings),
        { at: COMMAND, text: command },
      ]);
      const copy = { folder, scratch, environment: { ...this.environment, mounts } };
      const free = freeMegabytes(scratch);
      const script = { script: scriptFor(settings), directory: '', env: ENV, timeLimitMs };
      const ended = await runScript(host, copy, script);
      this.unmeasuredMb += Math.max(0, free - freeMegabytes(scratch));
      return ended;
    });
    await this.removeJails();
    if (exit.filledDisk || (await this.isFull(settings))) {
      const limit = describeLimit({ ...exit, filledDisk: true }, settings, '');
      return { code: null, output: exit.stdout, limit, filledDisk: true };
    }
    return resultOf(exit, settings, timeLimitMs);
  }

  keep(): Promise<boolean> {
    return utimes(this.scratch, new Date(), new Date()).then(
      () => true,
      () => false,
    );
  }

  /**
   * Bubblewrap follows links as it makes mount points, with the host's files in reach, and the last
   * command may have left one on the way. A mount whose folder in the workspace is gone is left out.
   */
  private safely(mounts: Mount[]): Mount[] {
    [this.tmp, join(this.tmp, posix.relative('/tmp', INSIDE.home))].forEach(makeFolder);
    const outermost = new Map<string, boolean>();
    return mounts.filter(({ at }) => {
      const root = [INSIDE.repo, '/tmp'].find((each) => at.startsWith(`${each}/`));
      if (!root) return true;
      for (const [outer, isKept] of outermost) if (at.startsWith(`${outer}/`)) return isKept;
      const names = posix.relative(root, at).split('/');
      const top = root === '/tmp' ? this.tmp : this.folder;
      const way = names.map((_, depth) => join(top, ...names.slice(0, depth + 1)));
      const point = way.pop() as string;
      if (root === '/tmp') {
        way.forEach(makeFolder);
        rmSync(point, { recursive: true, force: true });
      } else if (way.every(isFolder)) makeFolder(point);
      else return (outermost.set(at, false), false);
      return (outermost.set(at, true), true);
    });
  }

  /** What cannot be removed now goes with the whole folder. */
  private async removeJails(): Promise<void> {
    for (const name of await readdir(this.scratch)) {
      if (!name.startsWith('jail-')) continue;
      await rm(join(this.scratch, name), { recursive: true }).catch(() => undefined);
    }
  }

  /** The jail measures the disk only once a second, which any number of quick commands would escape. */
  private async isFull({ diskLimitMb }: Settings): Promise<boolean> {
    if (this.unmeasuredMb < diskLimitMb / 16) return false;
    this.unmeasuredMb = 0;
    const printed = await new Promise<string>((resolve) =>
      execFile('du', ['-sm', this.scratch], (_error, stdout) => resolve(stdout)),
    );
    return parseInt(printed) > diskLimitMb;
  }
}

/** Also unlocks one that a command has locked. */
function isFolder(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found?.isDirectory()) return false;
  if ((found.mode & 0o700) !== 0o700) chmodSync(path, found.mode | 0o700);
  return true;
}

function makeFolder(path: string): void {
  if (isFolder(path)) return;
  rmSync(path, { force: true });
  mkdirSync(path);
}

function resultOf(exit: JailExit, settings: Settings, timeLimitMs: number): CommandRun {
  const { code, stdout, stderr } = exit;
  // The command's own errors are in its output, so the rest is of note only if it did not start.
  const output = stdout || (/^bwrap: /m.test(stderr) ? stderr : '');
  if (!exit.limit) return { code, output };
  const cure =
    timeLimitMs < settings.timeLimitMs
      ? `timeoutSeconds may be up to ${settings.timeLimitMs / 1000}`
      : 'SPARC_REPO_TEST_SECONDS';
  const limit = describeLimit({ ...exit, durationMs: timeLimitMs }, settings, cure);
  return { code: null, output, limit };
}

function freeMegabytes(folder: string): number {
  const { bfree, bsize } = statfsSync(folder);
  return (bfree * bsize) / MEGABYTE;
}

/** The package's own entry point is an ES module, which Node 20 cannot always require. */
function ripgrep(settings: Settings): Mount[] {
  let host: string | undefined;
  try {
    const paths = [require.resolve('@vscode/ripgrep')];
    host = require.resolve(`@vscode/ripgrep-linux-${process.arch}/bin/rg`, { paths });
  } catch {
    host = programPath(settings, 'rg');
  }
  return host ? [{ at: `${INSIDE.tools}/bin/rg`, host }] : [];
}
