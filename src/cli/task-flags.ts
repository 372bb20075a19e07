import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import type { JsonObject } from '../domain/json';
import { REPO_JOBS } from '../domain/repo/job';
import { LANGUAGES } from '../domain/language';
import {
  DEFAULT_MUTATION_SECONDS,
  ENGINES,
  EXISTING_TESTS,
  MAX_CANDIDATES,
  MAX_MODEL_CALLS,
  MAX_MUTATION_SECONDS,
  MAX_REPAIR_ROUNDS,
} from '../domain/sparc/options';
import { PHASES } from '../domain/sparc/phases';

/** What `run` sets and `retry` may set anew. */
export interface RetryableFlags {
  maxModelCalls?: number;
  maxTokens?: number;
  maxSeconds?: number;
  maxCost?: number;
  engine?: string;
  testCommand?: string;
  testReport?: string;
  check?: string[];
  /** False after `--no-checks`. */
  checks?: boolean;
  existingTests?: string;
  mutationSeconds?: number;
}

export interface TaskFlags extends RetryableFlags {
  skill?: string;
  phase?: string;
  tdd: boolean;
  batchtools: boolean;
  quick?: boolean;
  language?: string;
  agentType?: string;
  approve?: string[];
  onFailure?: string;
  onDisagreement?: string;
  candidates?: number;
  repairRounds?: number;
  namespace?: string;
  storeInMemory?: boolean;
  memoryTtl?: number;
  /** A URL, or the path of a folder or an archive. */
  repo?: string;
  ref?: string;
  new?: boolean;
  directory?: string;
  job?: string;
}

const ALIASES = new Map([
  ['ts', 'typescript'],
  ['js', 'javascript'],
  ['py', 'python'],
  ['cancelled', 'canceled'],
]);

export function oneOf<Choice extends string>(choices: readonly Choice[]): (text: string) => Choice {
  return (text) => {
    const word = text.trim().toLowerCase().replaceAll('_', '-');
    const choice = choices.find((candidate) => candidate === (ALIASES.get(word) ?? word));
    if (choice) return choice;
    throw new InvalidArgumentError(`It takes one of: ${choices.join(', ')}.`);
  };
}

export function wholeNumber(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    const value = /^\d{1,15}$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It takes a whole number ${range}, in digits only.`);
  };
}

function dollars(text: string): number {
  const [, amount] = /^\$?(\d{1,15}|\d{0,15}\.\d{1,15})$/.exec(text.trim()) ?? [];
  if (Number(amount) > 0) return Number(amount);
  throw new InvalidArgumentError('It takes US dollars above 0, such as 5 or 0.50.');
}

export function trimmed(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It cannot be empty.');
  return text.trim();
}

/** Also git's short form for SSH, so that it is refused as a URL and not as a missing folder. */
export function isUrl(text: string): boolean {
  return /^(?:[a-z][a-z\d+.-]+:\/\/|[\w.-]+@[\w.-]+:)/i.test(text);
}

/** Reads a path as it was meant where the command was typed. */
export function pathFrom(typedIn: string | undefined): (text: string) => string {
  const hasMoved = typedIn !== undefined && typedIn !== process.cwd();
  return (text) => {
    const path = trimmed(text);
    return hasMoved && path !== '-' && !isUrl(path) ? resolve(typedIn, path) : path;
  };
}

function phaseList(text: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...text.split(',').map(oneOf(PHASES))])];
}

export function repeated(
  parse: (text: string) => string,
): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

function option<T>(flags: string, help: string, parse: (text: string, last: T) => T): Option {
  return new Option(flags, help).argParser(parse);
}

export function budgetOptions(): Option[] {
  return [
    option('--max-model-calls <n>', 'budget of model calls', wholeNumber(1, MAX_MODEL_CALLS)),
    option('--max-tokens <n>', 'budget of tokens', wholeNumber(1)),
    option('--max-seconds <n>', 'budget of working time', wholeNumber(1)),
    option('--max-cost <usd>', "budget in US dollars, where the model's price is known", dollars),
  ];
}

export function engineOption(): Option {
  return option(
    '--engine <name>',
    'agent (the model works with tools) or steps (for weak models); default: auto',
    oneOf(ENGINES),
  );
}

export function testOptions(): Option[] {
  return [
    option('--test-command <command>', 'how its tests run; default: detected', trimmed),
    option('--test-report <path>', 'where that command writes JUnit XML', trimmed),
    option(
      '--check <command>',
      'a type check, linter or build (repeatable); default: detected',
      repeated(trimmed),
    ),
    new Option('--no-checks', 'run no type check, linter or build').conflicts('check'),
    option(
      '--existing-tests <rule>',
      'keep, update or ask: may what its tests expect change; default: ask on a terminal, else keep',
      oneOf(EXISTING_TESTS),
    ),
    option(
      '--mutation-seconds <n>',
      `time to look for faults that no test notices; 0 is none; default: ${DEFAULT_MUTATION_SECONDS}`,
      wholeNumber(0, MAX_MUTATION_SECONDS),
    ),
  ];
}

export function taskOptions(): Option[] {
  return [
    new Option('--quick', 'answer directly, with no task').conflicts('out'),
    option(
      '--language <name>',
      `${LANGUAGES.join(', ')}; default: from the request`,
      oneOf(LANGUAGES),
    ),
    option('--phase <phase>', `run only this phase: ${PHASES.join(', ')}`, oneOf(PHASES)),
    option(
      '--agent-type <type>',
      "coder, architect, tester, reviewer, or the operator's own",
      trimmed,
    ),
    option('--skill <id>', 'a skill from the agent card', trimmed),
    new Option('--no-tdd', 'write the code without generating tests'),
    new Option('--no-batchtools', 'run independent steps in turn, not side by side'),
    option(
      '--approve <phases>',
      'wait for a reply after these phases (comma-separated)',
      phaseList,
    ),
    option('--on-failure <action>', 'fail, or pause for a retry', oneOf(['fail', 'pause'])),
    option(
      '--on-disagreement <action>',
      'when candidates split: fail, or ask (default at a terminal)',
      oneOf(['fail', 'ask']),
    ),
    option('--candidates <n>', 'most implementations to try', wholeNumber(1, MAX_CANDIDATES)),
    option('--repair-rounds <n>', 'most repairs of each', wholeNumber(0, MAX_REPAIR_ROUNDS)),
    ...budgetOptions(),
    option('--namespace <name>', 'memory namespace that holds your conventions', trimmed),
    new Option('--store-in-memory', 'keep the result in that namespace'),
    option('--memory-ttl <seconds>', 'how long to keep it', wholeNumber(1)).implies({
      storeInMemory: true,
    }),
  ];
}

/** For a command that picks a task up. */
export function applyOptions(path: (text: string) => string): Option[] {
  return [
    option('--repo <dir>', 'the working tree for --apply', path),
    new Option('--apply', 'apply the patch there if the task has completed'),
  ];
}

export function repoOptions(path: (text: string) => string): Option[] {
  return [
    new Option('--repo <where>', 'work on this folder, git bundle, tar.gz or URL')
      .argParser(path)
      .conflicts('quick'),
    new Option('--new', 'start a project from no files, as an empty --repo folder does').conflicts(
      'quick',
    ),
    engineOption(),
    new Option('--ref <ref>', "a URL's branch, tag or commit; default: its HEAD").argParser(
      trimmed,
    ),
    option(
      '--directory <path>',
      'the package to work in; default: the folder given as --repo',
      trimmed,
    ),
    ...testOptions(),
    new Option('--job <kind>', `${REPO_JOBS.join(', ')}; default: from the request`).argParser(
      oneOf(REPO_JOBS),
    ),
    new Option('--apply', 'apply the patch to the folder if the task completes'),
  ];
}

export function retryableOptionsOf(flags: RetryableFlags): JsonObject {
  const { maxModelCalls, maxTokens, maxSeconds, maxCost: maxCostUsd } = flags;
  const budget = { maxModelCalls, maxTokens, maxSeconds, maxCostUsd };
  return {
    budget: Object.values(budget).some((limit) => limit !== undefined) ? budget : undefined,
    engine: flags.engine,
    testCommand: flags.testCommand,
    testReport: flags.testReport,
    checks: flags.checks === false ? [] : flags.check,
    existingTests: flags.existingTests,
    mutationSeconds: flags.mutationSeconds,
  };
}

/** A send's `metadata`. Only what was typed is sent, so that the agent type's defaults apply. */
export function metadataOf(flags: TaskFlags, pieces?: string[]): JsonObject {
  return {
    namespace: flags.namespace,
    storeInMemory: flags.storeInMemory,
    sparc: {
      [flags.quick ? 'quick' : 'forceTask']: true,
      skill: flags.skill,
      sparcPhase: flags.phase,
      tddEnabled: flags.tdd ? undefined : false,
      batchtoolsOptimized: flags.batchtools ? undefined : false,
      language: flags.language,
      agentType: flags.agentType,
      approve: flags.approve,
      onFailure: flags.onFailure,
      onDisagreement: flags.onDisagreement,
      candidates: flags.candidates,
      repairRounds: flags.repairRounds,
      memoryTtl: flags.memoryTtl,
      repo:
        flags.repo && isUrl(flags.repo)
          ? { url: flags.repo, ref: flags.ref }
          : pieces && { pieces },
      newProject: flags.new,
      directory: flags.directory,
      job: flags.job,
      ...retryableOptionsOf(flags),
    },
  };
}
