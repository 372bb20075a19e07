import type { Operation } from '../../src/domain/batch/options';
import { newMessage, type Rig } from './rig';

export interface BatchParams {
  operation: Operation;
  tasks: unknown[];
  configuration?: { remeasure: boolean };
}

/** Each item of a scenario makes exactly one model call. */
export interface Scenario {
  name: string;
  params(rig: Rig, items: number): Promise<BatchParams>;
}

export const SCENARIOS: Scenario[] = [
  {
    name: 'analysis',
    params: async (rig, items) => ({
      operation: 'parallel_analysis',
      tasks: await rig.finishedTasks(items),
    }),
  },
  {
    name: 'processing',
    params: (_rig, length) =>
      Promise.resolve({
        operation: 'concurrent_processing',
        tasks: Array.from({ length }, () => newMessage('pseudocode')),
      }),
  },
  {
    name: 'remeasure',
    params: async (rig, items) => ({
      operation: 'parallel_analysis',
      tasks: await rig.finishedTasks(items),
      configuration: { remeasure: true },
    }),
  },
  {
    name: 'optimization',
    params: async (rig, items) => ({
      operation: 'batch_optimization',
      tasks: await rig.finishedTasks(items),
    }),
  },
];
