import type { SettingsReader } from './config-reader';
import type { RepoSettings } from './repo/settings';

export function readRepo(_read: SettingsReader, cacheDir: string): RepoSettings {
  return { cacheDir };
}
