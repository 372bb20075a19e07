import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type { ProgressListener } from '../../domain/ports/health';
import {
  CLI_VERSION,
  EXECUTABLE,
  installCli,
  SERVER_VERSION,
  serverVersionOf,
  sharesSchema,
} from './install-cli';

export interface CliSearch {
  /** `SPARC_TEMPORAL_CLI`. When given, nothing else is tried. */
  cliPath?: string;
  /** The value of `PATH`, searched for `temporal` and `micromamba`. */
  searchPath?: string;
  cacheDir?: string;
  /** The server that wrote the data to be opened, if there is any. */
  dataVersion?: string;
  /** Stands in for https://temporal.download. */
  downloadUrl?: string;
  onProgress?: ProgressListener;
  signal?: AbortSignal;
}

export interface TemporalCli {
  path: string;
  serverVersion: string;
}

function defaultCacheDir(): string {
  return join(homedir(), '.cache', 'durable-sparc');
}

/** Looks in the setting, on the PATH and in the cache. Undefined means that it has to be installed. */
export async function findTemporalCli(search: CliSearch = {}): Promise<TemporalCli | undefined> {
  if (search.cliPath) return checkChosen(search.cliPath, search);
  const wanted = search.dataVersion ?? SERVER_VERSION;
  for (const path of [...onPath(EXECUTABLE, search), cachedPath(search)]) {
    const serverVersion = await serverVersionOf(path);
    if (serverVersion && sharesSchema(serverVersion, wanted)) return { path, serverVersion };
  }
  if (!sharesSchema(wanted, SERVER_VERSION)) throw mismatch(wanted, 'none was found');
  return undefined;
}

/** Finds the Temporal CLI, or installs the pinned release into the cache. */
export async function ensureTemporalCli(search: CliSearch = {}): Promise<TemporalCli> {
  const found = await findTemporalCli(search);
  if (found) return found;
  const path = cachedPath(search);
  const micromamba = onPath(EXECUTABLE.replace('temporal', 'micromamba'), search)[0];
  await installCli(path, { ...search, micromamba });
  return { path, serverVersion: SERVER_VERSION };
}

async function checkChosen(setting: string, search: CliSearch): Promise<TemporalCli> {
  const isBareName = !/[\\/]/.test(setting);
  const path = (isBareName ? onPath(setting, search)[0] : undefined) ?? resolve(setting);
  const serverVersion = await serverVersionOf(path);
  if (!serverVersion) {
    throw new PermanentError(
      `SPARC_TEMPORAL_CLI takes the path of the Temporal CLI, but "${path} --version" names no server. ` +
        'Correct it, or unset it to have the CLI installed.',
    );
  }
  if (search.dataVersion && !sharesSchema(serverVersion, search.dataVersion)) {
    throw mismatch(search.dataVersion, `SPARC_TEMPORAL_CLI holds ${serverVersion}`);
  }
  return { path, serverVersion };
}

function mismatch(dataVersion: string, found: string): PermanentError {
  return new PermanentError(
    `The data folder needs Temporal server ${dataVersion}, which wrote it, but ${found}. ` +
      'Set SPARC_TEMPORAL_CLI to a CLI with that server, or SPARC_DATA_DIR to a new folder.',
  );
}

export function cachedPath({ cacheDir = defaultCacheDir() }: CliSearch): string {
  return join(cacheDir, `temporal-cli-${CLI_VERSION}`, EXECUTABLE);
}

export function onPath(name: string, { searchPath = '' }: CliSearch): string[] {
  const folders = searchPath.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).filter((path) => existsSync(path));
}
