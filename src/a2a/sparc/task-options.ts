import { posix } from 'node:path';
import { IsOptional } from 'class-validator';
import type { Json } from '../../domain/json';
import type { RepoSource, UploadedRepo } from '../../domain/repo-allow';
import { REPO_JOBS, type JobKind } from '../../domain/repo/job';
import { LANGUAGES, type Language } from '../../domain/language';
import {
  ENGINES,
  EXISTING_TESTS,
  MAX_CANDIDATES,
  MAX_MODEL_CALLS,
  MAX_MUTATION_SECONDS,
  MAX_REPAIR_ROUNDS,
  type Budget,
  type Engine,
  type ExistingTests,
} from '../../domain/sparc/options';
import { PHASES, type Phase } from '../../domain/sparc/phases';
import { invalidField } from '../errors';
import { pathTo, readParams } from '../params/read-params';
import {
  emptyAsAbsent,
  IsCount,
  IsFlag,
  IsId,
  IsJsonObject,
  IsKeyword,
  IsKeywordList,
  IsName,
  IsText,
  IsTtl,
  Rule,
} from '../params/rules';
import type { SendRequest } from '../params/send';

const LONGEST_COMMAND = 2000;
const MOST_CHECKS = 20;
const MOST_PIECES = 500;

const IsCommandList = (): PropertyDecorator =>
  Rule(
    `a list of at most ${MOST_CHECKS} commands, each of 1 to ${LONGEST_COMMAND} characters`,
    (value) =>
      Array.isArray(value) &&
      value.length <= MOST_CHECKS &&
      value.every(
        (item) => typeof item === 'string' && item.trim() !== '' && item.length <= LONGEST_COMMAND,
      ),
  );

/** `./packages/api/` is read as `packages/api`, and `.` stays. */
const IsInnerPath = (): PropertyDecorator =>
  Rule(
    'a relative path that stays inside the repository, with forward slashes',
    (value) =>
      typeof value === 'string' &&
      value.length <= 1024 &&
      !/^(?:\/|[a-z]:)|[\\\p{Cc}]|(?:^|\/)(?:\.\.|\.git)(?:\/|$)/iu.test(value),
    (value) =>
      typeof value === 'string' && value.trim() !== ''
        ? posix.normalize(value.trim()).replace(/(?<=.)\/$/, '')
        : emptyAsAbsent(typeof value === 'string' ? '' : value),
  );

const IsDollars = (): PropertyDecorator =>
  Rule(
    'a number of US dollars above 0',
    (value) => typeof value === 'number' && Number.isFinite(value) && value > 0,
    (value) =>
      typeof value === 'string' && /^\d{1,15}(?:\.\d{1,15})?$/.test(value)
        ? Number(value)
        : emptyAsAbsent(value),
  );

class BudgetDto implements Partial<Budget> {
  @IsOptional() @IsCount(1, MAX_MODEL_CALLS) maxModelCalls?: number;
  @IsOptional() @IsCount(1) maxTokens?: number;
  @IsOptional() @IsCount(1) maxSeconds?: number;
  @IsOptional() @IsDollars() maxCostUsd?: number;
}

class RepoDto implements RepoSource {
  @IsText(2048) url!: string;
  @IsOptional() @IsId() ref?: string;
}

class UploadDto implements UploadedRepo {
  @Rule(
    `a list of 1 to ${MOST_PIECES} results of sparc/repo/upload`,
    (value) =>
      Array.isArray(value) &&
      value.length > 0 &&
      value.length <= MOST_PIECES &&
      value.every((item) => typeof item === 'string' && /^[\da-f]{64}$/.test(item)),
  )
  pieces!: string[];
}

export class TaskOptionsDto {
  @IsOptional() @IsId() skill?: string;
  @IsOptional() @IsKeyword(PHASES) sparcPhase?: Phase;
  @IsOptional() @IsFlag() tddEnabled?: boolean;
  @IsOptional() @IsFlag() batchtoolsOptimized?: boolean;
  @IsOptional() @IsFlag() forceTask?: boolean;
  @IsOptional() @IsFlag() quick?: boolean;
  @IsOptional() @IsKeyword(LANGUAGES) language?: Language;
  @IsOptional() @IsName() agentType?: string;
  @IsOptional() @IsKeywordList(PHASES) approve?: Phase[];
  @IsOptional() @IsKeyword(['fail', 'pause']) onFailure?: 'fail' | 'pause';
  @IsOptional() @IsKeyword(['fail', 'ask']) onDisagreement?: 'fail' | 'ask';
  @IsOptional() @IsCount(1, MAX_CANDIDATES) candidates?: number;
  @IsOptional() @IsCount(0, MAX_REPAIR_ROUNDS) repairRounds?: number;
  @IsOptional() @IsJsonObject() budget?: Partial<Budget>;
  @IsOptional() @IsKeyword(ENGINES) engine?: Engine;
  @IsOptional() @IsFlag() newProject?: boolean;
  @IsOptional() @IsFlag() independent?: boolean;
  @IsOptional() @IsJsonObject() repo?: RepoSource | UploadedRepo;
  @IsOptional() @IsInnerPath() directory?: string;
  @IsOptional() @IsText(LONGEST_COMMAND) testCommand?: string;
  @IsOptional() @IsInnerPath() testReport?: string;
  @IsOptional() @IsCommandList() checks?: string[];
  @IsOptional() @IsKeyword(EXISTING_TESTS) existingTests?: ExistingTests;
  @IsOptional() @IsCount(0, MAX_MUTATION_SECONDS) mutationSeconds?: number;
  @IsOptional() @IsKeyword(REPO_JOBS) job?: JobKind;
  @IsOptional() @IsTtl() memoryTtl?: number | null;
}

/** The options that a request or an agent type sets. Those that it leaves out have no key. */
export type TaskOptions = Omit<TaskOptionsDto, never>;

export function readTaskOptions(value: Json | undefined, path: string, strict = true): TaskOptions {
  const options = { ...readParams(TaskOptionsDto, value ?? undefined, path, { strict }) };
  if (options.repo) {
    const form = 'pieces' in options.repo ? UploadDto : RepoDto;
    const at = pathTo(path, 'repo');
    options.repo = {
      ...readParams<RepoSource | UploadedRepo>(form, options.repo, at, { strict: true }),
    };
  }
  if (options.testCommand?.trim() === '') delete options.testCommand;
  if (!options.budget) return options;
  const budget = readParams(BudgetDto, options.budget, pathTo(path, 'budget'), { strict: true });
  return { ...options, budget: { ...budget } };
}

export function overriding(base: TaskOptions, options: TaskOptions): TaskOptions {
  return { ...base, ...options, budget: { ...base.budget, ...options.budget } };
}

export function optionsOfRequest({ metadata, configuration }: SendRequest): TaskOptions {
  const options = overriding(
    readTaskOptions(configuration, 'configuration', false),
    readTaskOptions(metadata?.sparc, 'metadata.sparc'),
  );
  if (options.forceTask && options.quick) {
    throw invalidField('quick', 'and forceTask cannot both be true; leave one out');
  }
  return options;
}
