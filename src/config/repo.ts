import { allowedPrefix } from '../domain/repo-allow';
import { canonicalForgeUrl, GITHUB, type ForgeSettings } from '../forge/address';
import type { RepoTestSettings } from '../toolchains/settings';
import { MIB, REPO_DEFAULTS, type RepoSettings } from '../workspace/settings';
import type { SettingsReader } from './reader';

// Where repositories come from, how they are tested, and the forge that their changes go to.

/** Postgres hands a blob over as hex, and Node's strings end at 512 MiB. */
const LARGEST_SNAPSHOT_MIB = 240;
const FOR_GIT = /^(?:(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)|GIT_SSL_CA(?:INFO|PATH))$/i;

export function readRepo(read: SettingsReader, cacheDir: string): RepoSettings {
  const bytes = (name: string, mostMib?: number): number | undefined => {
    const mib = read.integer(name, 1, mostMib);
    return mib === undefined ? undefined : mib * MIB;
  };
  const hasGitConfig = read.file('SPARC_REPO_GIT_CONFIG') !== undefined;
  return {
    cacheDir,
    allow: readAllowList(read),
    maxBytes: bytes('SPARC_REPO_MAX_MB', LARGEST_SNAPSHOT_MIB) ?? REPO_DEFAULTS.maxBytes,
    maxFiles: read.integer('SPARC_REPO_MAX_FILES', 1, 200_000) ?? REPO_DEFAULTS.maxFiles,
    cacheBytes: bytes('SPARC_REPO_CACHE_MB') ?? REPO_DEFAULTS.cacheBytes,
    gitTimeLimitMs: read.duration('SPARC_REPO_FETCH_SECONDS') ?? REPO_DEFAULTS.gitTimeLimitMs,
    gitConfigFile: hasGitConfig ? read.path('SPARC_REPO_GIT_CONFIG') : undefined,
    searchPath: read.text('PATH') ?? read.text('Path'),
  };
}

function readAllowList(read: SettingsReader): string[] {
  return (read.list('SPARC_REPO_ALLOW') ?? []).flatMap(
    (entry) =>
      allowedPrefix(entry) ??
      read.refuse(
        'SPARC_REPO_ALLOW',
        'URL prefixes such as https://github.com/acme (https, http, git or file), with no password, query or wildcard',
      ) ??
      [],
  );
}

export function readRepoTests(read: SettingsReader, cacheDir: string): RepoTestSettings {
  const install = read.flag('SPARC_REPO_INSTALL');
  const { SPARC_FORGE_TOKEN: _, ...variables } = install ? read.all() : {};
  return {
    cacheDir,
    timeLimitMs: read.duration('SPARC_REPO_TEST_SECONDS'),
    memoryLimitMb: read.integer('SPARC_REPO_TEST_MEMORY_MB', 128),
    processLimit: read.integer('SPARC_REPO_TEST_PROCESSES', 16),
    outputLimitBytes: read.integer('SPARC_REPO_TEST_OUTPUT_BYTES', 1024),
    diskLimitMb: read.integer('SPARC_REPO_TEST_DISK_MB'),
    concurrency: read.integer('SPARC_REPO_TEST_CONCURRENCY'),
    install,
    installTimeLimitMs: read.duration('SPARC_REPO_INSTALL_SECONDS'),
    pythonPath: read.program('SPARC_PYTHON'),
    searchPath: read.text('PATH'),
    // An .npmrc may name any variable, as in ${NPM_TOKEN}.
    variables: install ? variables : undefined,
  };
}

/** `GITHUB_TOKEN` is often set for other programs' sake, so it never goes to another forge. */
export function readForge(read: SettingsReader): ForgeSettings {
  const { url, token } = readOwnForgeSettings(read);
  const usesGitHubToken = url === GITHUB && token === undefined;
  return {
    url,
    token: usesGitHubToken ? read.key('GITHUB_TOKEN') : token,
    tokenVariable: usesGitHubToken ? 'GITHUB_TOKEN' : 'SPARC_FORGE_TOKEN',
    gitVariables: Object.fromEntries(
      Object.entries(read.all()).filter(([name]) => FOR_GIT.test(name)),
    ),
  };
}

/** A server uses neither, but checks both for `sparc doctor`, and strikes the token from its log. */
export function readOwnForgeSettings(read: SettingsReader): Pick<ForgeSettings, 'url' | 'token'> {
  return {
    url: canonicalForgeUrl(read.httpUrl('SPARC_FORGE_URL') ?? GITHUB),
    token: read.key('SPARC_FORGE_TOKEN'),
  };
}
