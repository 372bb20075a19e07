import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Fixed, so that the same files make the same bundle, and a resumed run sends the same message. */
const ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z',
  GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z',
};
const SETTINGS = ['user.name=sample', 'user.email=sample@example.com', 'pack.threads=1'];

/** A real git repository of one commit, in a temporary folder. */
export class GitRepository {
  readonly folder = mkdtempSync(join(tmpdir(), 'sparc-repository-'));

  constructor(files: Record<string, string | Uint8Array>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, path)), { recursive: true });
      writeFileSync(join(this.folder, path), content);
    }
    this.git(['init', '--quiet', '--initial-branch=main']);
    this.git(['add', '--all']);
    this.git(['commit', '--quiet', '--message=Begin']);
  }

  git(words: string[], input?: string): Buffer {
    const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
    const options = { cwd: this.folder, env: ENVIRONMENT, input, stdio: 'pipe' as const };
    return execFileSync('git', [...settings, ...words], { ...options, maxBuffer: 2 ** 28 });
  }

  bundle(): Buffer {
    return this.git(['bundle', 'create', '--quiet', '-', 'HEAD', 'main']);
  }

  apply(patch: string): void {
    this.git(['apply', '--whitespace=nowarn'], patch);
  }

  read(path: string): string {
    return readFileSync(join(this.folder, path), 'utf8');
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
