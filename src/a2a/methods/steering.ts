import { randomUUID } from 'node:crypto';
import { IsOptional } from 'class-validator';
import { CHECK_WORKFLOW, type CheckTaskOptions } from '../../domain/check-task';
import type { JsonObject } from '../../domain/json';
import type { SparcTaskOptions } from '../../domain/sparc/options';
import { isPhase, PHASES, type Phase } from '../../domain/sparc/phases';
import { hasEnded, isSettled, type Task } from '../../domain/task';
import { SIGNALS } from '../../domain/workflow-contract';
import type { Extension } from '../call';
import { invalidField, taskNotFound, unsupported } from '../errors';
import { isObject } from '../json-text';
import { readParams } from '../params/read-params';
import { IsId, IsKeyword, IsText } from '../params/rules';
import { withAlias } from '../params/task';
import type { AgentServices } from '../services';
import { readTaskOptions, type TaskOptions } from '../sparc/task-options';
import { asJson, keyedFor } from '../sparc/workflow-options';
import { STATUS_ONLY } from '../tasks/task-reader';
import { sparcOptionsOf } from '../wire/shown-task';

/** Guidance travels in the workflow's history. */
const MAX_GUIDANCE_LENGTH = 16_000;
const UPTAKE_WAIT_MS = 2000;

class SteeringDto {
  @IsId() taskId!: string;
  @IsOptional() @IsText(MAX_GUIDANCE_LENGTH) guidance?: string;
}

class SetPhaseDto extends SteeringDto {
  @IsKeyword(PHASES) phase!: Phase;
}

class RetryDto extends SteeringDto {
  @IsOptional() @IsKeyword(PHASES) phase?: Phase;
}

/** The options that a retry may set anew, since a failure's hint can name them. */
const OVERRIDABLE = [
  'testCommand',
  'testReport',
  'checks',
  'existingTests',
  'mutationSeconds',
  'budget',
  'engine',
] as const;

type Overrides = Pick<TaskOptions, (typeof OVERRIDABLE)[number]>;

function overridesIn(params: unknown, names: readonly string[] = OVERRIDABLE): Overrides {
  const given = Object.entries(isObject(params) ? params : {}).filter(([name]) =>
    names.includes(name),
  );
  const options = Object.entries(readTaskOptions(Object.fromEntries(given), ''));
  return Object.fromEntries(options.filter(([, value]) => value !== undefined));
}

function successorOptions(
  id: string,
  ended: Task,
  options: SparcTaskOptions,
  { phase: asked, guidance }: RetryDto,
  overrides: Overrides,
): SparcTaskOptions {
  const last = isPhase(ended.labels.phase) ? ended.labels.phase : undefined;
  const phase = asked ?? last ?? options.retry?.phase ?? options.phases[0] ?? 'specification';
  return {
    ...options,
    ...overrides,
    budget: { ...options.budget, ...overrides.budget },
    phases: PHASES.filter((one) => one === phase || options.phases.includes(one)),
    memory: keyedFor(id, options.memory),
    retry: { taskId: ended.id, phase, guidance },
  };
}

export function steeringExtension(services: AgentServices): Extension {
  const { store, reader, watcher, starter, control } = services;

  async function sparcTask(caller: string, id: string): Promise<[Task, SparcTaskOptions]> {
    const task = await reader.get(caller, id, STATUS_ONLY);
    const options = sparcOptionsOf(task);
    if (options) return [task, options];
    throw unsupported(`task ${id} runs the skill ${task.skill}, which has no SPARC phases.`);
  }

  /** Undefined when the task ended without having moved. */
  async function steer(
    task: Task,
    signal: typeof SIGNALS.setPhase | typeof SIGNALS.retry,
    { phase, guidance }: RetryDto,
  ): Promise<Task | undefined> {
    if (hasEnded(task.status.state)) return undefined;
    if (!(await control.signal(task, signal, { phase, guidance, from: task.caller }))) {
      return undefined;
    }
    const hasMoved = await watcher.within(
      UPTAKE_WAIT_MS,
      task,
      (state, labels) => state === 'working' && (!phase || labels?.phase === phase),
    );
    const now = await reader.get(task.caller, task.id);
    return hasMoved || !hasEnded(now.status.state) ? now : undefined;
  }

  async function openSuccessor(ended: Task, optionsFor: (id: string) => JsonObject): Promise<Task> {
    const { caller, skill, workflowType, contextId, labels } = ended;
    const message = await store.tasks.message(ended.id);
    if (!message) throw taskNotFound(ended.id);
    const id = randomUUID();
    return starter.start({
      id,
      caller,
      skill,
      workflowType,
      options: optionsFor(id),
      labels: { agentType: skill, skill: labels.skill },
      message: { ...message, contextId },
      predecessorId: ended.id,
    });
  }

  async function retryPhase(caller: string, given: RetryDto, params: unknown): Promise<Task> {
    const [task, options] = await sparcTask(caller, given.taskId);
    if (!isSettled(task.status.state)) {
      throw unsupported(`task ${task.id} is not paused. Call sparc/phase/set to redo a phase.`);
    }
    const overrides = overridesIn(params);
    // A workflow's options are fixed, so a paused task makes way for a successor.
    const hasOverrides = Object.keys(overrides).length > 0;
    if (hasOverrides && !hasEnded(task.status.state)) await control.cancel(task);
    const retried = hasOverrides ? undefined : await steer(task, SIGNALS.retry, given);
    if (retried) return retried;
    const ended = await reader.get(caller, task.id, STATUS_ONLY);
    return openSuccessor(ended, (id) =>
      asJson(successorOptions(id, ended, options, given, overrides)),
    );
  }

  /** A check has no phases: its successor checks the same patch on the same base, afresh. */
  async function retryCheck(task: Task, given: RetryDto, params: unknown): Promise<Task> {
    const misplaced = (['phase', 'guidance'] as const).find((name) => given[name]);
    if (misplaced)
      throw invalidField(misplaced, 'must be left out: a check has no author to steer');
    if (!isSettled(task.status.state)) {
      throw unsupported(`task ${task.id} is still checking. Wait for it, or cancel it.`);
    }
    const overrides = overridesIn(params, [...OVERRIDABLE, 'job']);
    if (!hasEnded(task.status.state)) await control.cancel(task);
    const options = task.options as unknown as CheckTaskOptions;
    const budget = { ...options.budget, ...overrides.budget };
    return openSuccessor(task, () =>
      asJson({ ...options, ...overrides, budget, retry: { taskId: task.id } }),
    );
  }

  return {
    methods: {
      'sparc/phase/set': async (params, { caller, wire }) => {
        const given = readParams(SetPhaseDto, withAlias(params, 'taskId', 'id'));
        const [task] = await sparcTask(caller, given.taskId);
        const moved = await steer(task, SIGNALS.setPhase, given);
        if (moved) return wire.task(reader.show(moved));
        throw unsupported(`task ${task.id} has ended. Call sparc/phase/retry to redo a phase.`);
      },
      'sparc/phase/retry': async (params, { caller, wire }) => {
        const given = readParams(RetryDto, withAlias(params, 'taskId', 'id'));
        const task = await reader.get(caller, given.taskId, STATUS_ONLY);
        const retried = await (task.workflowType === CHECK_WORKFLOW
          ? retryCheck(task, given, params)
          : retryPhase(caller, given, params));
        return wire.task(reader.show(retried));
      },
    },
  };
}
