import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** The release of the Temporal CLI that gets installed, and the server inside it. */
export const CLI_VERSION = '1.7.0';
export const SERVER_VERSION = '1.31.0';

export const EXECUTABLE = process.platform === 'win32' ? 'temporal.exe' : 'temporal';

/** Only the server's version tells builds apart: conda-forge's calls the CLI itself 0.0.0-DEV. */
export async function serverVersionOf(path: string): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 30_000 });
    return /\bServer (\d+\.\d+\.\d+)/i.exec(stdout)?.[1];
  } catch {
    return undefined;
  }
}

/** Temporal changes its database schema between minor versions, and the dev server never migrates. */
export function sharesSchema(version: string, other: string): boolean {
  return version.split('.', 2).join('.') === other.split('.', 2).join('.');
}
