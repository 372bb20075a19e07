import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { withDefaults, type AgentSettingsInput } from '../a2a/settings';
import {
  isLoopback,
  readHost,
  readHttp,
  readSharedNamespaces,
  readWebhooks,
  type WebhookConfig,
} from './access';
import { describeChoices, type ChosenSettings } from './differences';
import { readForge, readOwnForgeSettings } from './forge';
import { readModel, readUnusedKey, type UnusedKey } from './model';
import { refuseForeignDataFolder } from './own-data-folder';
import { SettingsReader, type Variables } from './reader';
import { gatherSettings, settingsFileIn, type SettingsAudience, type Sources } from './sources';
import { readRepo } from './repo';
import { readRepoTests } from './toolchains';
import { readTracing, type TracingConfig } from './telemetry';
import { readTemporal, type TemporalConfig } from './temporal';
import { withoutFolderPrograms } from './working-folder';
import type { LogLevel } from '../domain/ports/logger';
import type { ForgeSettings } from '../forge/address';
import type { HttpSettings } from '../http/options';
import type { ModelSettings } from '../model/settings';
import type { RepoTestSettings } from '../toolchains/settings';
import type { RepoSettings } from '../workspace/settings';
import { DEFAULTS as SANDBOX_DEFAULTS, type SandboxSettings } from '../sandbox/settings';

export { ConfigError, type Variables } from './reader';

export const ROLES = ['all', 'api', 'worker'] as const;

const DAY_MS = 86_400_000;

export type Role = (typeof ROLES)[number];

/** Every setting, checked. An absent limit or timer takes the default of the part that uses it. */
export interface Config {
  role: Role;
  host: string;
  /** 0 picks a free port. */
  port: number;
  dataDir: string;
  cacheDir: string;
  searchPath?: string;
  logLevel: LogLevel | 'silent';
  database: { url?: string; pollMs?: number };
  temporal: TemporalConfig;
  worker: {
    drainMs?: number;
    maxConcurrentActivities?: number;
    maxModelCalls?: number;
    maxSandboxSteps: number;
    maxCachedWorkflows?: number;
  };
  model: ModelSettings;
  sandbox: SandboxSettings;
  repo: RepoSettings;
  repoTests: RepoTestSettings;
  http: Partial<HttpSettings>;
  agent: AgentSettingsInput;
  /** The parsed JSON of `SPARC_AGENTS_FILE`. */
  agentsFile?: unknown;
  webhooks: WebhookConfig;
  reconcileMs?: number;
  memorySweepMs: number;
  /** Without `keepMs` nothing is removed. */
  retention: { keepMs?: number; sweepMs: number };
  tracing: TracingConfig;
  /** What was set, for a command to compare with its own settings. */
  chosen: ChosenSettings;
  /** Values that are struck from every log line. */
  secrets: string[];
  /** Variables that begin with `SPARC_` and mean nothing to us. */
  unknownVariables: string[];
}

/** What a command needs to reach a server. */
export interface ClientConfig {
  url?: string;
  apiKey?: string;
  dataDir: string;
  /** How the user runs us, for hints. */
  command: string;
  dumbTerminal: boolean;
  /** Where the command was typed, if `npm run sparc` has moved to another folder. */
  typedIn?: string;
  /** What in the working folder's `.env` was passed over, and why. */
  notices: string[];
}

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

function readConfig(read: SettingsReader): Config {
  const cacheDir = readCacheDir(read);
  const sandbox = readSandbox(read);
  const config: Omit<Config, 'chosen' | 'secrets' | 'unknownVariables'> = {
    role: readRole(read),
    host: readHost(read) ?? '127.0.0.1',
    port: read.port('PORT') ?? 3000,
    dataDir: readClient(read).dataDir,
    cacheDir,
    searchPath: readSearchPath(read),
    logLevel:
      read.choice('SPARC_LOG_LEVEL', ['debug', 'info', 'warn', 'error', 'silent']) ?? 'info',
    database: { url: readDatabaseUrl(read), pollMs: read.duration('SPARC_DATABASE_POLL_SECONDS') },
    temporal: readTemporal(read),
    worker: {
      drainMs: read.duration('SPARC_DRAIN_SECONDS', 0),
      maxConcurrentActivities: read.integer('SPARC_MAX_ACTIVITIES'),
      maxModelCalls: read.integer('SPARC_MODEL_CONCURRENCY'),
      // A step also reads and writes the store, so one more stands ready for each sandbox.
      maxSandboxSteps: 2 * sandbox.concurrency,
      maxCachedWorkflows: read.integer('SPARC_MAX_CACHED_WORKFLOWS', 2),
    },
    model: readModel(read, cacheDir),
    sandbox,
    repo: readRepo(read, cacheDir),
    repoTests: readRepoTests(read, cacheDir),
    http: readHttp(read),
    agent: readAgent(read),
    agentsFile: readAgentsFile(read),
    webhooks: readWebhooks(read),
    reconcileMs: read.duration('SPARC_RECONCILE_SECONDS'),
    memorySweepMs: read.duration('SPARC_MEMORY_SWEEP_SECONDS') ?? 60_000,
    retention: {
      keepMs: readRetention(read),
      sweepMs: read.duration('SPARC_RETENTION_SWEEP_SECONDS') ?? 600_000,
    },
    tracing: readTracing(read),
  };
  readOwnForgeSettings(read);
  const { apiKeys = [], oidc, allowAnonymous } = config.http;
  // A worker serves nothing but its health and metrics.
  const isOpen = config.role !== 'worker' && apiKeys.length === 0 && !oidc;
  if (isOpen && !isLoopback(config.host) && !allowAnonymous) {
    read.complain(
      'SPARC_HOST is beyond loopback, so anyone could start tasks. Set SPARC_API_KEYS or ' +
        'SPARC_OIDC_ISSUER, or SPARC_ALLOW_ANONYMOUS=true if something else guards the port.',
    );
  }
  const chosen = describeChoices(read.chosen);
  return { ...config, chosen, secrets: read.secrets, unknownVariables: read.strays() };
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

function readDataDir(read: SettingsReader): string {
  return read.path('SPARC_DATA_DIR') ?? read.resolve('.sparc');
}

function readCacheDir(read: SettingsReader): string {
  const named = read.text('XDG_CACHE_HOME') ?? '';
  // A relative one would lie in the working folder, and XDG says to ignore it.
  const userCache = isAbsolute(named) ? named : join(homedir(), '.cache');
  return read.path('SPARC_CACHE_DIR') ?? join(userCache, 'durable-sparc');
}

function readRole(read: SettingsReader): Role {
  return read.choice('SPARC_ROLE', ROLES) ?? 'all';
}

function readClient(read: SettingsReader): Omit<ClientConfig, 'notices'> {
  return {
    url: read.text('SPARC_URL'),
    apiKey: read.key('SPARC_API_KEY'),
    dataDir: readDataDir(read),
    command: ['sparc', 'start'].includes(read.text('npm_lifecycle_event') ?? '')
      ? 'npm run sparc --'
      : 'sparc',
    dumbTerminal: read.text('TERM') === 'dumb',
    typedIn: read.text('npm_lifecycle_event') === 'sparc' ? read.text('INIT_CWD') : undefined,
  };
}

/** Windows spells it `Path`. */
function readSearchPath(read: SettingsReader): string | undefined {
  return read.text('PATH') ?? read.text('Path');
}

function readDatabaseUrl(read: SettingsReader): string | undefined {
  const url = read.matching(
    'SPARC_DATABASE_URL',
    /^postgres(?:ql)?:\/\/\S*$/i,
    'postgres://USER:PASSWORD@HOST/DATABASE; unset it for SQLite in SPARC_DATA_DIR',
  );
  const password = url && /^[^:]+:\/\/[^:@/]*:(.+)@/.exec(url)?.[1];
  if (password) read.secrets.push(`:${password}@`);
  return url?.replace(/^\w+/, (scheme) => scheme.toLowerCase());
}

/** Zero is refused, since some would mean by it "keep nothing" and others "keep everything". */
function readRetention(read: SettingsReader): number | undefined {
  const name = 'SPARC_RETENTION_DAYS';
  const takes = 'a number of days above 0 and up to 36500; unset it to keep every task';
  const text = read.matching(name, /^(?:\d+|\d*\.\d+)$/, takes);
  if (text === undefined) return undefined;
  const days = Number(text);
  return days > 0 && days <= 36_500 ? Math.ceil(days * DAY_MS) : read.refuse(name, takes);
}

function readSandbox(read: SettingsReader): SandboxSettings {
  return withDefaults(SANDBOX_DEFAULTS, {
    timeLimitMs: read.duration('SPARC_SANDBOX_SECONDS'),
    analysisTimeLimitMs: read.duration('SPARC_ANALYSIS_SECONDS'),
    memoryLimitMb: read.integer('SPARC_SANDBOX_MEMORY_MB', 128),
    outputLimitBytes: read.integer('SPARC_SANDBOX_OUTPUT_BYTES', 1024),
    concurrency: read.integer('SPARC_SANDBOX_CONCURRENCY'),
    pythonPath: read.program('SPARC_PYTHON'),
    searchPath: readSearchPath(read),
  });
}

function readAgent(read: SettingsReader): AgentSettingsInput {
  return {
    dedupe: read.flag('SPARC_DEDUPE'),
    defaultAgentType: read.text('SPARC_AGENT_TYPE'),
    sharedNamespaces: readSharedNamespaces(read),
    limits: {
      maxJsonDepth: read.integer('SPARC_MAX_JSON_DEPTH', 8, 1000),
      maxBatchCalls: read.integer('SPARC_MAX_BATCH_CALLS'),
      // A batch is one workflow, and Temporal ends a history at 51,200 events.
      maxBatchtoolsItems: read.integer('SPARC_MAX_BATCHTOOLS_ITEMS', 1, 500),
      maxMemoryValueBytes: read.integer('SPARC_MAX_MEMORY_VALUE_BYTES'),
      maxRequestsPerMinute: read.integer('SPARC_MAX_REQUESTS_PER_MINUTE'),
      maxLiveTasks: read.integer('SPARC_MAX_LIVE_TASKS'),
      maxOpenStreams: read.integer('SPARC_MAX_OPEN_STREAMS'),
      maxWebhooksPerTask: read.integer('SPARC_MAX_WEBHOOKS_PER_TASK'),
    },
  };
}

function readAgentsFile(read: SettingsReader): unknown {
  const text = read.file('SPARC_AGENTS_FILE');
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (error) {
    const place = /at position \d+/.exec((error as Error).message)?.[0] ?? 'in it';
    return read.refuse('SPARC_AGENTS_FILE', `a JSON file, and there is a syntax error ${place}`);
  }
}
