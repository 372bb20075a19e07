import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { PermanentError } from '../domain/errors';
import {
  type Bubblewrap,
  doesNotStart,
  findBubblewrap,
  ISOLATION,
  SYSTEM_LIBRARIES,
} from '../sandbox/bubblewrap';
import { type Exit, supervise } from '../sandbox/supervisor';
import { freeBytesIn, fullDiskError, isOnFullDisk } from '../scratch';
import { INSIDE } from './places';
import type { Settings } from './settings';

/** What appears at a path in the jail. Only an `empty` folder or a `writable` one can change. */
export type Mount = { at: string } & (
  { host: string; writable?: boolean } | { text: string } | { link: string } | { empty: true }
);

export interface JailJob {
  script: string;
  mounts: Mount[];
  env: Record<string, string>;
  timeLimitMs: number;
  /** For installers alone. */
  network?: boolean;
}

export interface JailExit extends Exit {
  filledDisk?: boolean;
  /** What it wrote, if the disk was full before it reached its own limit. */
  tookLastMb?: number;
}

const MEGABYTE = 1024 * 1024;
const MEMORY_POLL_MS = 200;
const DISK_POLL_MS = 1000;
/** A job that was refused less room than this is not to blame. */
const FAIR_ROOM_MB = 64;
// Not all of /usr: applications and their .env files are often kept in it.
const SYSTEM = [
  ...SYSTEM_LIBRARIES,
  ...['/bin', '/usr/bin', '/usr/libexec', '/usr/include', '/usr/share', '/etc/alternatives'],
];
const NETWORK = [
  ...['/etc/resolv.conf', '/etc/hosts', '/etc/nsswitch.conf', '/etc/ssl/certs'],
  ...[
    '/etc/ssl/cert.pem',
    '/etc/pki/tls/certs',
    '/etc/pki/ca-trust',
    '/usr/local/share/ca-certificates',
  ],
];

export const SYSTEM_PATH = `${INSIDE.tools}/bin:/usr/bin:/bin`;

export const sameInside = (path: string): Mount => ({ at: path, host: path });

/** Runs shell scripts in bubblewrap. Unlike Python's jail it allows processes: runners need them. */
export class Jail {
  private tools?: Bubblewrap;

  constructor(private readonly settings: Settings) {}

  /** Rejects with a `PermanentError` that names the cure if there is no isolation. */
  async check(signal: AbortSignal): Promise<Bubblewrap> {
    if (this.tools) return this.tools;
    if (process.platform !== 'linux') {
      throw new PermanentError(
        "A repository's tests run only in bubblewrap, which needs Linux. " +
          'Run the worker in a Linux container or virtual machine.',
      );
    }
    const tools = findBubblewrap('The sandbox for repositories', this.settings.searchPath);
    const argv = [tools.bwrap, ...ISOLATION, ...systemMounts(), '--', '/bin/sh', '-c', ':'];
    const limits = { ...this.settings, timeLimitMs: 30_000 };
    const trial = await supervise({ argv, cwd: '/', env: {} }, limits, signal);
    if (trial.code !== 0) throw doesNotStart("A repository's test runner", trial);
    return (this.tools = tools);
  }

  /** `scratch` is a private folder on the host, and holds all that the job can write. */
  async run(job: JailJob, scratch: string, signal: AbortSignal): Promise<JailExit> {
    const { bwrap, prlimit } = await this.check(signal);
    const { memoryLimitMb, diskLimitMb } = this.settings;
    const mounts = withoutRepeats([...basics(job), ...job.mounts]);
    // Jobs that share a scratch folder must not share /tmp: a download leaves credentials there.
    const own = await mkdtemp(join(scratch, 'jail-'));
    const argv = [
      // Behind the supervisor's samples, which name the limit and cover all processes together.
      [
        prlimit,
        `--data=${(memoryLimitMb + 4096) * MEGABYTE}`,
        `--fsize=${2 * diskLimitMb * MEGABYTE}`,
      ],
      // The supervisor passes just `env`. As arguments, a proxy's password would show in `ps`.
      ['--', bwrap, ...ISOLATION.filter((flag) => flag !== '--clearenv')],
      job.network ? ['--share-net'] : ['--hostname', 'localhost'],
      systemMounts(),
      ...(await Promise.all(mounts.map((mount, at) => flagsFor(mount, join(own, `${at}`))))),
      ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/tmp'],
      ['--', '/bin/sh', '-c', job.script],
    ].flat();
    const env = { PATH: SYSTEM_PATH, HOME: INSIDE.home, TZ: 'UTC', LANG: 'C.UTF-8', ...job.env };
    const limits = { ...this.settings, timeLimitMs: job.timeLimitMs };

    const roomMb = (await freeBytesIn(scratch)) / MEGABYTE;
    const started = performance.now();
    const stop = new AbortController();
    void this.abortWhenFull(scratch, stop);
    try {
      const command = { argv, cwd: '/', env, memoryPollMs: MEMORY_POLL_MS };
      const exit = await supervise(command, limits, AbortSignal.any([signal, stop.signal]));
      if (!(await isOnFullDisk(scratch))) return exit;
      // A test that failed for want of room is not red, and a file that was cut short is no edit.
      const tookMb = await megabytesWrittenSince(own, scratch, signal);
      if (tookMb < Math.max(FAIR_ROOM_MB, roomMb / 2)) throw fullDiskError();
      // It filled the disk itself, and would do so again.
      return { ...exit, code: null, limit: 'output-limit', filledDisk: true, tookLastMb: tookMb };
    } catch (error) {
      if (signal.aborted || !stop.signal.aborted) throw error;
      const durationMs = Math.round(performance.now() - started);
      const silent = { code: null, stdout: '', stderr: '' };
      return { ...silent, limit: 'output-limit', filledDisk: true, durationMs };
    } finally {
      stop.abort();
    }
  }

  private async abortWhenFull(folder: string, stop: AbortController): Promise<void> {
    const { signal } = stop;
    while (await delay(DISK_POLL_MS, true, { signal }).catch(() => false)) {
      if ((await megabytesIn(folder, signal)) > this.settings.diskLimitMb) stop.abort();
    }
  }
}

/** A file that vanishes under du makes it fail, but it still prints the total. */
function megabytesIn(folder: string, signal: AbortSignal): Promise<number> {
  return new Promise((resolve) =>
    execFile('du', ['-sm', folder], { signal }, (_error, stdout) => resolve(parseInt(stdout))),
  );
}

/** Goes by the files' times, so that no job has to wait for its folder to be measured first. */
function megabytesWrittenSince(mark: string, folder: string, signal: AbortSignal): Promise<number> {
  const args = [folder, '-cnewer', mark, '-printf', '%k\\n'];
  return new Promise((resolve) =>
    execFile('find', args, { signal, maxBuffer: 64 * MEGABYTE }, (_error, stdout) => {
      const kilobytes = stdout.split('\n').reduce((sum, size) => sum + Number(size), 0);
      resolve(Math.round(kilobytes / 1024));
    }),
  );
}

function systemMounts(): string[] {
  const system = SYSTEM.flatMap((path) => ['--ro-bind-try', path, path]);
  return [...system, '--proc', '/proc', '--dev', '/dev'];
}

function basics({ network }: JailJob): Mount[] {
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  return [
    ...['/tmp', '/dev/shm', INSIDE.home].map((at): Mount => ({ at, empty: true })),
    { at: '/etc/passwd', text: `sparc:x:${user}:${group}::${INSIDE.home}:/bin/sh\n` },
    { at: '/etc/group', text: `sparc:x:${group}:\n` },
    { at: '/etc/gitconfig', text: '[user]\nname = sparc\nemail = sparc@localhost\n' },
    ...(network
      ? NETWORK.map(sameInside)
      : [{ at: '/etc/hosts', text: '127.0.0.1 localhost\n::1 localhost\n' }]),
  ];
}

/** Leaves out host paths that are visible already: they may be links, which cannot be mounted on. */
function withoutRepeats(mounts: Mount[]): Mount[] {
  const visible = [...SYSTEM];
  const links = new Set<string>();
  return mounts.filter((mount) => {
    if ('link' in mount) return !links.has(mount.at) && links.add(mount.at);
    if (!('host' in mount) || mount.host !== mount.at) return true;
    const isNew = !visible.some((folder) => `${mount.at}/`.startsWith(`${folder}/`));
    visible.push(mount.at);
    return isNew;
  });
}

async function flagsFor(mount: Mount, spare: string): Promise<string[]> {
  if ('link' in mount) return ['--symlink', mount.link, mount.at];
  if ('host' in mount) return [mount.writable ? '--bind' : '--ro-bind-try', mount.host, mount.at];
  await ('text' in mount ? writeFile(spare, mount.text) : mkdir(spare, { recursive: true }));
  return ['text' in mount ? '--ro-bind' : '--bind', spare, mount.at];
}

/** Names the limit that ended a job, and its setting. */
export function describeLimit(exit: JailExit, settings: Settings, timeSetting: string): string {
  if (exit.tookLastMb) return `filled the last ${exit.tookLastMb} MB of the worker's disk`;
  if (exit.filledDisk) return `filled over ${settings.diskLimitMb} MB (SPARC_REPO_TEST_DISK_MB)`;
  if (exit.tooManyProcesses) {
    return `had over ${settings.processLimit} processes at once (SPARC_REPO_TEST_PROCESSES)`;
  }
  if (exit.limit === 'time-limit') {
    return `did not end within ${Math.round(exit.durationMs / 1000)} s (${timeSetting})`;
  }
  return exit.limit === 'memory-limit'
    ? `used over ${settings.memoryLimitMb} MB of memory (SPARC_REPO_TEST_MEMORY_MB)`
    : `printed over ${settings.outputLimitBytes} bytes (SPARC_REPO_TEST_OUTPUT_BYTES)`;
}
