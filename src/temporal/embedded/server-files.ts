import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface ServerFiles {
  folder: string;
  database: string;
  log: string;
  pid: string;
  version: string;
  /** The name under which the server's program is started. */
  alias: string;
}

export function serverFiles(dataDir: string): ServerFiles {
  const folder = join(dataDir, 'temporal');
  return {
    folder,
    database: join(folder, 'temporal.db'),
    log: join(folder, 'server.log'),
    pid: join(folder, 'server.pid'),
    version: join(folder, 'server-version'),
    alias: join(folder, 'temporal'),
  };
}

/** The server that wrote this data folder's Temporal database; undefined until one has started on it. */
export function recordedServerVersion(dataDir: string): string | undefined {
  const files = serverFiles(dataDir);
  return existsSync(files.database) ? readRecord(files.version) : undefined;
}

export function readRecord(path: string): string | undefined {
  return (existsSync(path) && readFileSync(path, 'utf8').trim()) || undefined;
}

export function writeRecord(path: string, value: string | number): void {
  writeFileSync(`${path}.new`, `${value}\n`);
  renameSync(`${path}.new`, path);
}
