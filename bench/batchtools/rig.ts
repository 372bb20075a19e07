import { randomUUID } from 'node:crypto';
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchResult } from '../../src/domain/batch/results';
import {
  CHUNK_CODE,
  CHUNK_REQUEST,
  fenced,
  type Script,
  startScriptedModel,
} from '../../test/support/scripted-model';
import { createStack } from '../../test/support/stack';
import type { BatchParams } from './scenarios';

export interface Timing {
  /** From the request to its answer, at the client. */
  seconds: number;
  /** Processor time of the whole machine meanwhile. */
  busySeconds: number;
  /** As the model's server saw it. */
  peakModelCalls: number;
}

/** The built server as a process of its own, with its embedded Temporal and a scripted model. */
export interface Rig {
  /** Ids of completed tasks with code and tests. They take turns among a few real ones. */
  finishedTasks(count: number): Promise<string[]>;
  time(params: BatchParams, concurrency: number): Promise<Timing>;
  close(): Promise<void>;
}

const MODEL_CALL_MS = 1000;
// Nothing is cached from item to item, so more would only lengthen the set-up.
const DISTINCT_TASKS = 4;

export function newMessage(sparcPhase?: string): object {
  const parts = [{ kind: 'text', text: CHUNK_REQUEST }];
  return {
    message: { kind: 'message', role: 'user', messageId: randomUUID(), parts },
    metadata: { sparc: { sparcPhase } },
  };
}

const busySeconds = (): number =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0) /
  1000;

export async function startRig(): Promise<Rig> {
  const model = await startScriptedModel();
  const stack = createStack(model.env);
  const close = (): Promise<void> => stack.close().then(model.close);
  const server = await stack.start().catch(async (error: unknown) => {
    await close();
    throw error;
  });

  let open = 0;
  let peak = 0;
  const slowly = (reply: string) => async (): Promise<string> => {
    peak = Math.max(peak, ++open);
    await sleep(MODEL_CALL_MS);
    open--;
    return reply;
  };
  const slowScript: Script = {
    review: slowly('- final_implementation.ts:3: A size of 0 never ends the loop.'),
    pseudocode: slowly('Step through the items by size and collect each slice.'),
    refactor: slowly(fenced(CHUNK_CODE)),
  };

  async function execute(params: BatchParams, concurrency: number): Promise<BatchResult> {
    const configuration = { ...params.configuration, concurrency };
    const batch = (await server.call('batchtools/execute', {
      ...params,
      configuration,
    })) as BatchResult;
    if (batch.metrics.failed > 0) throw new Error(`Items failed:\n${batch.results.report}`);
    return batch;
  }

  async function finishTasks(): Promise<string[]> {
    model.use();
    const tasks = Array.from({ length: DISTINCT_TASKS }, () => newMessage());
    const { results } = await execute({ operation: 'concurrent_processing', tasks }, 2);
    return results.items.flatMap((item) => ('result' in item ? [item.result.taskId] : []));
  }
  let finished: Promise<string[]> | undefined;

  return {
    async finishedTasks(length) {
      const ids = await (finished ??= finishTasks());
      return Array.from({ length }, (_, index) => ids[index % ids.length] ?? '');
    },

    async time(params, concurrency) {
      model.use(slowScript);
      peak = 0;
      const before = { time: performance.now(), busy: busySeconds(), calls: model.calls.length };
      await execute(params, concurrency);
      const seconds = (performance.now() - before.time) / 1000;
      const calls = model.calls.length - before.calls;
      if (calls !== params.tasks.length) {
        throw new Error(`${params.tasks.length} items made ${calls} model calls.`);
      }
      return { seconds, busySeconds: busySeconds() - before.busy, peakModelCalls: peak };
    },

    close,
  };
}
