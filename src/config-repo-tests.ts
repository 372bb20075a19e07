import type { SettingsReader } from './config-reader';
import type { RepoTestSettings } from './repo-tests/settings';

export function readRepoTests(read: SettingsReader, cacheDir: string): RepoTestSettings {
  return { cacheDir, searchPath: read.text('PATH') };
}
