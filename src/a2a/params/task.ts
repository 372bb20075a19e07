import { isISO8601, IsOptional } from 'class-validator';
import { PHASES, type Phase } from '../../domain/sparc/phases';
import { LIVE_STATES, TERMINAL_STATES, type TaskState } from '../../domain/task';
import { isObject } from '../json-text';
import { emptyAsAbsent, IsCount, IsFlag, IsId, IsKeyword, IsName, Rule } from './rules';

const DEFAULT_PAGE_SIZE = 50;

/** A2A has two states that no task here ever takes. */
export type StateFilter = TaskState | 'auth-required' | 'unknown';

const STATES: unknown[] = [...LIVE_STATES, ...TERMINAL_STATES, 'auth-required', 'unknown'];

const STATES_BY_NUMBER = [
  'unspecified',
  'submitted',
  'working',
  'completed',
  'failed',
  'canceled',
  'input-required',
  'rejected',
  'auth-required',
];

function stateNamed(value: unknown): unknown {
  const name = typeof value === 'number' ? (STATES_BY_NUMBER[value] ?? value) : value;
  if (typeof name !== 'string') return name ?? undefined;
  const state = name
    .trim()
    .toLowerCase()
    .replace(/^task_state_/, '')
    .replace('_', '-')
    .replace('cancelled', 'canceled');
  return state === 'unspecified' ? undefined : emptyAsAbsent(state);
}

const IsState = (): PropertyDecorator =>
  Rule(
    'a task state, such as TASK_STATE_WORKING (in A2A 0.3, working)',
    (value) => STATES.includes(value),
    stateNamed,
  );

const IsTimestamp = (): PropertyDecorator =>
  Rule(
    'an ISO 8601 time, such as 2025-10-28T10:30:00Z',
    (value) =>
      typeof value === 'string' &&
      value.length <= 40 &&
      isISO8601(value, { strict: true }) &&
      !Number.isNaN(Date.parse(value)),
    emptyAsAbsent,
  );

export class TaskIdDto {
  @IsId() id!: string;
}

export class GetTaskDto extends TaskIdDto {
  @IsOptional() @IsCount(0) historyLength?: number;
}

class TaskFilterDto {
  @IsOptional() @IsId() contextId?: string;
  @IsOptional() @IsState() status?: StateFilter;
  @IsOptional() @IsId() pageToken?: string;
  @IsOptional() @IsCount(0) historyLength: number = 0;
  @IsOptional() @IsFlag() includeArtifacts: boolean = false;
}

export class ListTasksDto extends TaskFilterDto {
  @IsOptional() @IsCount(1, 100) pageSize: number = DEFAULT_PAGE_SIZE;
  @IsOptional() @IsTimestamp() statusTimestampAfter?: string;
}

export class ListTasksV03Dto extends TaskFilterDto {
  @IsOptional() @IsCount(1, 1000) limit: number = DEFAULT_PAGE_SIZE;
  @IsOptional() @IsName() agentType?: string;
  @IsOptional() @IsKeyword(PHASES) sparcPhase?: Phase;
}

/** Lets `alias` stand for a missing `name`. */
export function withAlias(params: unknown, name: string, alias: string): unknown {
  return isObject(params) ? { ...params, [name]: params[name] ?? params[alias] } : params;
}
