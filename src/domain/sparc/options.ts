import type { PlanRequest } from '../ports/project-runner';
import type { RepoSource, UploadedRepo } from '../repo-allow';
import type { JobKind } from '../repo/job';
import type { Language } from '../language';
import type { Phase } from './phases';

export const SPARC_WORKFLOW = 'sparcTask';

export interface Budget {
  maxModelCalls: number;
  maxTokens: number;
  /** Time spent waiting for input does not count. */
  maxSeconds: number;
  /** Holds only where the model's price is known. */
  maxCostUsd: number;
}

/** What a task delivers: `answer` is a question that had to be a task. */
export type Deliverable = 'code' | 'tests' | 'review' | 'answer';

/** Whether a patch may change what a test of the base expects. Adding to a test is always allowed. */
export const EXISTING_TESTS = ['keep', 'update', 'ask'] as const;

export type ExistingTests = (typeof EXISTING_TESTS)[number];

/** `auto` is `agent` for a repository or a new project when the model calls tools, else `steps`. */
export const ENGINES = ['auto', 'agent', 'steps'] as const;

export type Engine = (typeof ENGINES)[number];

export interface MemoryOptions {
  /** Whose namespace it is: the caller's, or a shared one that the API found a grant for. */
  owner: string;
  namespace: string;
  /** The request named the namespace, so its entries are project conventions. */
  readConventions: boolean;
  /** Keep the result under `key` for this many seconds. */
  store?: { key: string; ttlSeconds: number | null };
}

/** The options of the SPARC workflow, with every default applied by the API. */
export interface SparcTaskOptions extends PlanRequest {
  agentType: string;
  deliverable: Deliverable;
  /** The phases to run, in order. */
  phases: Phase[];
  tddEnabled: boolean;
  batchtoolsOptimized: boolean;
  /** Absent: taken from the request and its files. */
  language?: Language;
  approve: Phase[];
  onFailure: 'fail' | 'pause';
  /** When a module's candidates split. Absent: `fail`, with the question. */
  onDisagreement?: 'fail' | 'ask';
  /** Absent: as many as suit the model. */
  candidates?: number;
  repairRounds: number;
  /** What the caller set. The rest follows the engine. */
  budget: Partial<Budget>;
  /** Absent: `auto`. */
  engine?: Engine;
  /** Starts from no files. */
  newProject?: boolean;
  memory?: MemoryOptions;
  /** Absent: the repository among the message's files or in its context, if there is one. */
  repo?: RepoSource | UploadedRepo;
  /** Absent: `keep`. */
  existingTests?: ExistingTests;
  /** The time for finding faults that no test notices. 0 is none. */
  mutationSeconds?: number;
  /** Absent: taken from the request. */
  job?: JobKind;
  /** For a successor: take the artifacts before `phase` from `taskId`, and go on from there. */
  retry?: { taskId: string; phase: Phase; guidance?: string };
}

export const DEFAULT_CANDIDATES = 8;
/** Its draws cost no money, and pay better than its repairs. */
export const LOCAL_MODEL_CANDIDATES = 20;
export const DEFAULT_REPAIR_ROUNDS = 3;
/** For a patch to a repository. */
export const DEFAULT_MUTATION_SECONDS = 10;
export const MAX_MUTATION_SECONDS = 600;
export const DEFAULT_BUDGET: Budget = {
  maxModelCalls: 60,
  maxTokens: 400_000,
  maxSeconds: 3600,
  maxCostUsd: 10,
};
/** Each turn sends the whole conversation again, and all of it counts, cached or not. */
export const AGENT_BUDGET: Budget = {
  maxModelCalls: 500,
  maxTokens: 40_000_000,
  maxSeconds: 4 * 3600,
  maxCostUsd: 25,
};

/** These keep a task's history far below Temporal's limit of 51,200 events. */
export const MAX_CANDIDATES = 32;
export const MAX_REPAIR_ROUNDS = 10;
export const MAX_MODEL_CALLS = 5000;

/** The argument of the `setPhase` and `retry` signals. An operator may type just a phase or a hint. */
export type SteeringSignal = { phase?: string; guidance?: string; from?: string } | string;
