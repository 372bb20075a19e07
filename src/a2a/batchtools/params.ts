import { IsOptional } from 'class-validator';
import { DEFAULT_CONCURRENCY, OPERATIONS, type Operation } from '../../domain/batch/options';
import type { Json, JsonObject } from '../../domain/json';
import { limitReached } from '../caller-limits';
import { invalidField } from '../errors';
import { isObject } from '../json-text';
import { readParams } from '../params/read-params';
import { IsCount, IsFlag, IsId, IsJsonObject, IsKeyword, Rule } from '../params/rules';

class ExecuteDto {
  @IsKeyword(OPERATIONS) operation!: Operation;

  @Rule('a list of at least one item', (value) => Array.isArray(value) && value.length > 0)
  tasks!: Json[];

  @IsOptional() @IsJsonObject() configuration: JsonObject = {};
}

class ConfigurationDto {
  @IsOptional() @IsCount(1) concurrency: number = DEFAULT_CONCURRENCY;
  @IsOptional() @IsFlag() remeasure: boolean = false;
  @IsOptional() @IsFlag() blocking?: boolean;
  @IsOptional() @IsFlag() returnImmediately?: boolean;
}

class TaskIdDto {
  @IsId() taskId!: string;
}

/** `send` holds the params of a send, not yet checked. */
export type GivenItem = { taskId: string } | { send: JsonObject };

export interface ExecuteParams {
  operation: Operation;
  items: GivenItem[];
  concurrency: number;
  remeasure: boolean;
  blocking: boolean;
}

function readItem(item: Json, path: string, operation: Operation): GivenItem {
  const takesMessages = operation === 'concurrent_processing';
  if (takesMessages && isObject(item) && 'message' in item) return { send: item };
  const id = isObject(item) ? (item.taskId ?? item.id) : item;
  if (typeof id !== 'string' || id.trim() === '') {
    const other = takesMessages ? ' or {message}' : '; only concurrent_processing takes a message';
    throw invalidField(path, `must be a task id${other}`);
  }
  return { taskId: readParams(TaskIdDto, { taskId: id.trim() }, path).taskId };
}

export function readExecuteParams(params: unknown, maxItems: number): ExecuteParams {
  const { operation, tasks, configuration } = readParams(ExecuteDto, params);
  if (tasks.length > maxItems) {
    throw limitReached(
      'maxBatchtoolsItems',
      `a Batchtools call may have ${maxItems} items, and this has ${tasks.length}. Split it.`,
    );
  }
  const given = readParams(ConfigurationDto, configuration, 'configuration');
  return {
    operation,
    items: tasks.map((item, index) => readItem(item, `tasks[${index}]`, operation)),
    concurrency: Math.min(given.concurrency, tasks.length),
    remeasure: given.remeasure,
    blocking: given.blocking ?? !given.returnImmediately,
  };
}
