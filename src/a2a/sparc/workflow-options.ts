import type { CheckTaskOptions } from '../../domain/check-task';
import type { JsonObject } from '../../domain/json';
import {
  DEFAULT_REPAIR_ROUNDS,
  type MemoryOptions,
  type SparcTaskOptions,
} from '../../domain/sparc/options';
import { PHASES } from '../../domain/sparc/phases';
import type { AgentType } from './agent-types';
import type { Route } from './routing';
import type { TaskOptions } from './task-options';

export function workflowOptions(
  type: AgentType,
  options: TaskOptions,
  route: Route,
): SparcTaskOptions {
  return {
    agentType: type.id,
    // A question put to a tester or a reviewer is answered by its tests or its review.
    deliverable: route === 'answer' && type.deliverable === 'code' ? 'answer' : type.deliverable,
    phases: options.sparcPhase ? [options.sparcPhase] : type.phases,
    tddEnabled: options.tddEnabled ?? true,
    batchtoolsOptimized: options.batchtoolsOptimized ?? true,
    language: options.language,
    approve: PHASES.filter((phase) => options.approve?.includes(phase)),
    onFailure: options.onFailure ?? 'fail',
    onDisagreement: options.onDisagreement,
    candidates: options.candidates,
    repairRounds: options.repairRounds ?? DEFAULT_REPAIR_ROUNDS,
    budget: { ...options.budget },
    engine: options.engine,
    newProject: options.newProject || undefined,
    repo: options.repo,
    directory: options.directory,
    testCommand: options.testCommand,
    testReport: options.testReport,
    checks: options.checks,
    existingTests: options.existingTests,
    mutationSeconds: options.mutationSeconds,
    job: options.job,
  };
}

/** The same memory options, keeping any result under a key named for `id`. */
export function keyedFor(id: string, memory: MemoryOptions | undefined): MemoryOptions | undefined {
  return memory?.store ? { ...memory, store: { ...memory.store, key: `${id}_result` } } : memory;
}

export function asJson(options: SparcTaskOptions | CheckTaskOptions): JsonObject {
  return options as unknown as JsonObject;
}
