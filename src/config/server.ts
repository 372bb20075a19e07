import { withDefaults, type AgentSettingsInput } from '../a2a/settings';
import type { LogLevel } from '../domain/ports/logger';
import type { HttpSettings } from '../http/options';
import type { ModelSettings } from '../model/settings';
import { DEFAULTS as SANDBOX_DEFAULTS, type SandboxSettings } from '../sandbox/settings';
import type { RepoTestSettings } from '../toolchains/settings';
import type { RepoSettings } from '../workspace/settings';
import {
  isLoopback,
  readHost,
  readHttp,
  readSharedNamespaces,
  readWebhooks,
  type WebhookConfig,
} from './access';
import { readCacheDir, readClient, readSearchPath } from './command';
import { describeChoices, type ChosenSettings } from './differences';
import { readModel } from './model';
import type { SettingsReader } from './reader';
import { readOwnForgeSettings, readRepo, readRepoTests } from './repo';
import { readTracing, type TracingConfig } from './telemetry';
import { readTemporal, type TemporalConfig } from './temporal';

const ROLES = ['all', 'api', 'worker'] as const;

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

export function readConfig(read: SettingsReader): Config {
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

export function readRole(read: SettingsReader): Role {
  return read.choice('SPARC_ROLE', ROLES) ?? 'all';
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

export function readSandbox(read: SettingsReader): SandboxSettings {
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
