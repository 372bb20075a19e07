import { execFile } from 'node:child_process';
import { createWriteStream, existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { PermanentError } from '../../domain/errors';
import type { ProgressListener } from '../../domain/ports/health';
import { isAlive } from './processes';

interface Installation {
  micromamba?: string;
  downloadUrl?: string;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
}

/** Leaves the executable somewhere under `staging` and returns its path. */
type Source = (staging: string, installation: Installation) => Promise<string>;

const run = promisify(execFile);
const STALLED_AFTER_MS = 60_000;

/** The release of the Temporal CLI that gets installed, and the server inside it. */
export const CLI_VERSION = '1.7.0';
export const SERVER_VERSION = '1.31.0';

export const EXECUTABLE = process.platform === 'win32' ? 'temporal.exe' : 'temporal';

/** Only the server's version tells builds apart: conda-forge's calls the CLI itself 0.0.0-DEV. */
export async function serverVersionOf(path: string): Promise<string | undefined> {
  try {
    const { stdout } = await run(path, ['--version'], { timeout: 30_000 });
    return /\bServer (\d+\.\d+\.\d+)/i.exec(stdout)?.[1];
  } catch {
    return undefined;
  }
}

/** Temporal changes its database schema between minor versions, and the dev server never migrates. */
export function sharesSchema(version: string, other: string): boolean {
  return version.split('.', 2).join('.') === other.split('.', 2).join('.');
}

/**
 * Each process works in a folder of its own and ends with one rename, so `target` is either absent
 * or whole, however many install at once and wherever they are killed.
 */
export async function installCli(target: string, installation: Installation): Promise<void> {
  const folder = dirname(target);
  await mkdir(folder, { recursive: true });
  await removeAbandoned(folder);
  const sources = new Map<string, Source>();
  if (installation.micromamba) sources.set('conda-forge', fromCondaForge);
  sources.set("Temporal's download", fromTemporal);

  const failures: string[] = [];
  for (const [name, source] of sources) {
    const staging = await mkdtemp(join(folder, `staging-${process.pid}-`));
    try {
      await publish(await source(staging, installation), staging, target);
      return;
    } catch (error) {
      installation.signal?.throwIfAborted();
      failures.push(`${name}: ${reasonOf(error)}`);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  }
  throw new PermanentError(
    `Could not install the Temporal CLI (${failures.join('; ')}). Check the network and HTTPS_PROXY, or ` +
      `install version ${CLI_VERSION} yourself and set SPARC_TEMPORAL_CLI to it, or set TEMPORAL_ADDRESS to a running server.`,
  );
}

async function publish(fetched: string, staging: string, target: string): Promise<void> {
  // A copy, because conda links its files to a package cache that may be cleaned.
  const copy = join(staging, `checked-${EXECUTABLE}`);
  await copyFile(fetched, copy);
  await chmod(copy, 0o755);
  const version = await serverVersionOf(copy);
  if (!version || !sharesSchema(version, SERVER_VERSION)) {
    throw new Error(
      `expected server ${SERVER_VERSION}, got ${version ?? 'a file that does not run'}`,
    );
  }
  await rename(copy, target);
}

const fromCondaForge: Source = async (staging, { micromamba = '', onProgress, signal }) => {
  onProgress?.({ label: `Installing the Temporal CLI ${CLI_VERSION} from conda-forge` });
  const prefix = join(staging, 'env');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...channel];
  await run(micromamba, [...args, `temporalio-cli=${CLI_VERSION}`], { signal, timeout: 600_000 });
  const places = [join(prefix, 'bin', EXECUTABLE), join(prefix, 'Library', 'bin', EXECUTABLE)];
  const path = places.find((place) => existsSync(place));
  if (!path) throw new Error('the package holds no executable');
  return path;
};

/** Asks the service that Temporal's own SDKs ask, in the way that they do. */
const fromTemporal: Source = async (staging, installation) => {
  const { downloadUrl = 'https://temporal.download', signal } = installation;
  const arch = ({ x64: 'amd64', arm64: 'arm64' } as Record<string, string>)[process.arch];
  if (!arch) throw new Error(`there is no build for ${process.arch}`);
  const platform = process.platform === 'win32' ? 'windows' : process.platform;
  const query = new URLSearchParams({ arch, platform, format: 'tar.gz' }).toString();

  const answer = join(staging, 'release.json');
  await download(`${downloadUrl}/cli/v${CLI_VERSION}?${query}`, answer, { signal });
  const { archiveUrl, fileToExtract } = JSON.parse(await readFile(answer, 'utf8')) as Record<
    string,
    unknown
  >;
  if (typeof archiveUrl !== 'string' || typeof fileToExtract !== 'string') {
    throw new Error('the answer names no archive');
  }
  if (!/^\w[\w.-]*$/.test(fileToExtract)) throw new Error('the answer names no plain file');

  await download(archiveUrl, join(staging, 'archive'), installation);
  await run('tar', ['-xf', 'archive', fileToExtract], { cwd: staging, signal });
  return join(staging, fileToExtract);
};

async function download(
  url: string,
  path: string,
  { onProgress, signal }: Installation,
): Promise<void> {
  const stalled = new AbortController();
  const timer = setTimeout(
    () => stalled.abort(new Error('the download stalled')),
    STALLED_AFTER_MS,
  );
  // Node's own fetch ignores HTTPS_PROXY.
  const { fetch, EnvHttpProxyAgent } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, {
      dispatcher,
      signal: signal ? AbortSignal.any([signal, stalled.signal]) : stalled.signal,
    });
    const { body } = response;
    if (!response.ok || !body) throw new Error(`HTTP ${response.status} from ${new URL(url).host}`);
    const total = Number(response.headers.get('content-length')) || undefined;
    let done = 0;
    await pipeline(async function* () {
      for await (const chunk of body as AsyncIterable<Uint8Array>) {
        timer.refresh();
        done += chunk.length;
        onProgress?.({ label: 'Downloading the Temporal CLI', done, total, unit: 'bytes' });
        yield chunk;
      }
    }, createWriteStream(path));
  } finally {
    clearTimeout(timer);
    await dispatcher.destroy();
  }
}

async function removeAbandoned(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const pid = /^staging-(\d+)-/.exec(name)?.[1];
    if (pid && !isAlive(Number(pid)))
      await rm(join(folder, name), { recursive: true, force: true });
  }
}

function reasonOf(error: unknown): string {
  const { message, cause, stderr } = error as { message: string; cause?: Error; stderr?: string };
  return stderr?.trim().split('\n').at(-1) || cause?.message || message;
}
