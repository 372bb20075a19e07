import type { AgentType } from './sparc/agent-types';

export interface AgentLimits {
  /** Calls in one JSON-RPC batch. */
  maxBatchCalls: number;
  /** Items in one Batchtools call. */
  maxBatchtoolsItems: number;
  maxJsonDepth: number;
  maxMemoryValueBytes: number;
  /** For each caller, on each API process. Every call of a batch counts. */
  maxRequestsPerMinute: number;
  /** For each caller. */
  maxLiveTasks: number;
  /** For each caller, on each API process. */
  maxOpenStreams: number;
  maxWebhooksPerTask: number;
}

export interface AgentSettings {
  /** The version in the agent card. */
  version: string;
  /** A caller that sends one message twice gets one task. */
  dedupe: boolean;
  defaultAgentType: string;
  /** The operator's agent types. One with a built-in id replaces that type. */
  agentTypes: AgentType[];
  /** The id of a user's skill that takes the requests that name no skill. */
  defaultSkill?: string;
  /** Memory namespaces that callers share, each with the callers granted it; `*` grants all. */
  sharedNamespaces: Record<string, string[]>;
  /** The URL prefixes that the option `repo` may name. */
  repoAllow: string[];
  limits: AgentLimits;
}

export type AgentSettingsInput = Partial<Omit<AgentSettings, 'limits'>> & {
  limits?: Partial<AgentLimits>;
};

export const DEFAULT_AGENT_LIMITS: AgentLimits = {
  maxBatchCalls: 100,
  maxBatchtoolsItems: 100,
  maxJsonDepth: 64,
  maxMemoryValueBytes: 1024 * 1024,
  maxRequestsPerMinute: 600_000,
  maxLiveTasks: 2000,
  maxOpenStreams: 4000,
  maxWebhooksPerTask: 20,
};

export const DEFAULT_AGENT_SETTINGS: AgentSettings = {
  version: '0.1.0',
  dedupe: true,
  defaultAgentType: 'coder',
  agentTypes: [],
  sharedNamespaces: {},
  repoAllow: [],
  limits: DEFAULT_AGENT_LIMITS,
};

/** `defaults`, overridden by those of `values` that are set. */
export function withDefaults<T extends object>(defaults: T, values: Partial<T> = {}): T {
  const set = Object.entries(values).filter(([, value]) => value !== undefined);
  return { ...defaults, ...Object.fromEntries(set) };
}

export function resolveSettings({ limits, ...rest }: AgentSettingsInput = {}): AgentSettings {
  return {
    ...withDefaults(DEFAULT_AGENT_SETTINGS, rest),
    limits: withDefaults(DEFAULT_AGENT_LIMITS, limits),
  };
}
