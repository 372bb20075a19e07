import type { ForgeSettings } from '../forge/address';
import type { ModelSettings } from '../model/settings';
import type { SandboxSettings } from '../sandbox/settings';
import { readCacheDir, readClient, readDataDir, type ClientConfig } from './command';
import type { ChosenSettings } from './differences';
import { readModel, readUnusedKey, type UnusedKey } from './model';
import { refuseForeignDataFolder } from './own-data-folder';
import { SettingsReader, type Variables } from './reader';
import { readForge, readRepo, readRepoTests } from './repo';
import { readConfig, readRole, readSandbox, type Config, type Role } from './server';
import { gatherSettings, settingsFileIn, type SettingsAudience, type Sources } from './sources';
import { withoutFolderPrograms } from './working-folder';

// The only file that reads the environment. What each setting means is in the files beside it.

export { ConfigError, type Variables } from './reader';
export type { ClientConfig, Config, Role };

/**
 * For a program that embeds us. Reads `overrides`, then the environment, then `.env` in the working
 * folder, then the user's settings file; the first that names a variable wins, and an empty value
 * means the default. Throws a `ConfigError`.
 *
 * @example
 * loadConfig({ PORT: 0, SPARC_MODEL: 'ollama:qwen2.5-coder' });
 */
export function loadHostConfig(overrides: Variables = {}): Config {
  return readChecked(readConfig, gather('host', overrides));
}

/** For `sparc`, which takes from the working folder only what a stranger could do no harm with. */
export function loadConfig(overrides: Variables = {}): Config {
  return readChecked(readConfig, withOwnDataFolder(gather('command', overrides)));
}

/** For a server that a command starts for its own user, who asked for this repository to be tested. */
export function loadCommandConfig(overrides: Variables = {}): Config {
  return readChecked(readConfig, withOwnDataFolder(gather('installing command', overrides)));
}

/** What this command asks of the data folder's server, to hold against one that runs already. */
export function loadChoices(server: 'stack' | 'serve'): ChosenSettings {
  const { read } = withOwnDataFolder(gather(server === 'stack' ? 'installing command' : 'command'));
  return readConfig(read).chosen;
}

/** Leaves the server's settings unchecked, so that a bad one does not stop a client. */
export function loadClientConfig(): ClientConfig {
  const sources = gather('installing command');
  return { ...readChecked(readClient, sources), notices: sources.notices };
}

export function loadUnusedKey(): UnusedKey | undefined {
  return readUnusedKey(gather('installing command').read);
}

export function loadModelSettings(overrides: Variables = {}): ModelSettings {
  const sources = gather('installing command', overrides);
  return readChecked((read) => readModel(read, readCacheDir(read)), sources);
}

/** The sandbox's settings alone, for running tests with no server. */
export function loadSandboxConfig(): SandboxSettings {
  return readChecked(readSandbox, gather('command'));
}

/** The settings for testing a repository with no server. Installs are on, as for any command. */
export function loadRepoConfig(): Pick<Config, 'repo' | 'repoTests'> {
  return readChecked((read) => {
    const cacheDir = readCacheDir(read);
    return { repo: readRepo(read, cacheDir), repoTests: readRepoTests(read, cacheDir) };
  }, gather('installing command'));
}

/**
 * Gives the forge's settings, and blanks each variable that holds its token, so that no process that
 * this one starts has it. A blank also wins over the files that such a process reads.
 */
export function takeForgeSettings(): ForgeSettings {
  const sources = gather('installing command');
  const forge = readChecked(readForge, sources);
  for (const name of Object.keys(sources.read.all())) {
    const holdsToken = forge.token && sources.read.text(name) === forge.token;
    // Whoever also gives it as a model's key means it to go there.
    if (holdsToken && !/_(?:MODEL|API)_KEY$/.test(name)) process.env[name] = '';
  }
  return forge;
}

/** For the embedded stack, which has no use for the forge's token under any command. */
export function stackVariables(): NodeJS.ProcessEnv {
  return { ...process.env, SPARC_FORGE_TOKEN: '' };
}

/** For the user's own git, which finds its settings as it does in their shell. */
export function ownVariables(): NodeJS.ProcessEnv {
  return process.env;
}

export function loadRole(overrides: Variables = {}): Role {
  return readChecked(readRole, gather('host', overrides));
}

/** For `sparc`: neither it nor its stack may find `git`, `tar` or the like in the working folder. */
export function dropFolderPrograms(): void {
  const searchPath = withoutFolderPrograms(process.env.PATH ?? '', process.cwd());
  // An empty one means the working folder, and none means the system's.
  if (searchPath) process.env.PATH = searchPath;
  else delete process.env.PATH;
}

/** Where the user's own settings are, or would be. */
export function settingsFile(): string {
  return settingsFileIn(process.env);
}

/** Reads just `variables`. Relative paths start at `folder`. */
export function parseConfig(variables: Variables, folder = process.cwd()): Config {
  return readChecked(readConfig, { read: new SettingsReader(variables, folder) });
}

function gather(audience: SettingsAudience, overrides: Variables = {}): Sources {
  const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
  return gatherSettings({ ...process.env, ...Object.fromEntries(given) }, process.cwd(), audience);
}

function withOwnDataFolder(sources: Sources): Sources {
  if (sources.doubtsDataFolder) {
    refuseForeignDataFolder(readDataDir(sources.read), process.cwd(), process.env);
  }
  return sources;
}

function readChecked<Part>(
  readPart: (read: SettingsReader) => Part,
  { read }: Pick<Sources, 'read'>,
): Part {
  const part = readPart(read);
  read.throwIfBad();
  return part;
}
