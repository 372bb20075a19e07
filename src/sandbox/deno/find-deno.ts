import { accessSync, chmodSync, constants } from 'node:fs';
import { dirname, join } from 'node:path';
import { PermanentError } from '../../domain/errors';

/** The binary in Deno's platform package, which is there even if no install script ran. */
export function findDeno(): string {
  const { platform, arch } = process;
  if (platform === 'win32') {
    throw new PermanentError('The sandbox needs Linux or macOS. On Windows, run it in WSL 2.');
  }
  const name = `@deno/${platform}-${arch}${platform === 'linux' ? '-glibc' : ''}`;
  try {
    const paths = [dirname(require.resolve('deno/package.json'))];
    const binary = join(dirname(require.resolve(`${name}/package.json`, { paths })), 'deno');
    ensureExecutable(binary);
    return binary;
  } catch (cause) {
    throw new PermanentError(
      `Deno is missing: the package ${name} is not installed. Run "npm install --include=optional". ` +
        'Deno runs on x64 and arm64, on macOS and on Linux with glibc (not Alpine).',
      { cause },
    );
  }
}

function ensureExecutable(path: string): void {
  try {
    accessSync(path, constants.X_OK);
  } catch {
    chmodSync(path, 0o755);
  }
}
