import { createHash } from 'node:crypto';
import { activityInfo } from '@temporalio/activity';
import type { Thread } from '../../src/domain/agent/transcript';
import type { Json } from '../../src/domain/json';
import type { PlanRequest } from '../../src/domain/ports/project-runner';
import type { StatusWrite } from '../../src/domain/task-writes';
import type { SparcDependencies } from '../dependencies';
import { openChange, withRepo, type ProjectRef } from '../open-repo';
import type { Transcripts } from '../model/transcripts';
import { eventOf, keyOf } from '../task/task-events';
import { TaskFiles } from '../task/task-files';
import type { OnSandboxQueue } from '../queues';

export interface ToolRequest {
  project: ProjectRef;
  testing: PlanRequest;
  /** Tells callers of the call. */
  status: StatusWrite;
  changeHash?: string;
  thread: Thread;
  /** The entry that holds the call, and the call's place in it. */
  turn: string;
  index: number;
  /** Whether it has been tried on a worker that did not answer. */
  isRepeat: boolean;
  hadCheckout: boolean;
}

export interface StoredToolResult {
  head: string;
  changeHash?: string;
  failed: boolean;
  /** The length of the result's text. */
  characters: number;
  /** Equal for results that differ only in their numbers, such as timings. */
  gist: string;
  /** The worker that has the checkout. */
  workerId: string;
}

export interface ToolActivities {
  runTool(request: ToolRequest): OnSandboxQueue<StoredToolResult>;
  /** Runs only on the own queue of the worker that has the checkout. */
  releaseCheckout(): Promise<void>;
}

export function createToolActivities(
  deps: SparcDependencies,
  transcripts: Transcripts,
): ToolActivities {
  const { store, tools, snapshots, logger } = deps;
  return {
    runTool: ({
      project,
      testing,
      status,
      changeHash,
      thread,
      turn,
      index,
      isRepeat,
      hadCheckout,
    }) =>
      withRepo(deps, project, async ({ files, base, signal }) => {
        const { id: taskId, caller } = files.task;
        const statusKey = keyOf(activityInfo().workflowExecution?.runId ?? '', status);
        await store.tasks.append(taskId, statusKey, [eventOf(files.task, statusKey, status)]);
        const previous = await transcripts.settle(files, thread);
        const { step, toolCalls } = await transcripts.entry(files, turn);
        const call = toolCalls?.[index];
        if (!call) throw new Error('the transcript holds no such tool call.');

        // The first outcome that is stored is the call's only one, whichever attempt made it.
        const key = `tool:${turn}:${index}`;
        const run = async (): Promise<Json> => {
          const outcome = await tools.run(
            call,
            {
              taskId,
              base,
              changeHash,
              loadChange: () => openChange(deps, files, changeHash),
              storeChange: (change) => snapshots.putChange(caller, change, changeHash),
              plan: project.plan,
              testing,
              isRepeat: isRepeat || activityInfo().attempt > 1,
              hadCheckout,
            },
            {
              signal,
              onProgress: (text) =>
                void files
                  .say(text)
                  .catch((error: unknown) => logger.warn('A status was not stored', { error })),
            },
          );
          return store.replies.put(taskId, key, { ...outcome });
        };
        const stored = (await store.replies.get(taskId, key)) ?? (await run());
        const {
          text,
          failed,
          changeHash: after,
        } = stored as { text: string; failed: boolean; changeHash?: string };
        const entry = {
          previous,
          step,
          role: 'tool',
          callId: call.id,
          text,
          isError: failed,
        } as const;
        const head = await transcripts.append(files, entry);
        return {
          head,
          changeHash: after,
          failed,
          characters: text.length,
          gist: createHash('sha256').update(text.replace(/\d+/g, '')).digest('hex').slice(0, 8),
          workerId: tools.workerId,
        };
      }),

    releaseCheckout: async () => tools.release((await TaskFiles.open(store)).task.id),
  };
}
