import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo } from '@temporalio/activity';
import { ModelBusyError, UnavailableError } from '../../src/domain/errors';
import type { Json } from '../../src/domain/json';
import type { Assignment, Brief, Draft } from '../../src/domain/ports/author';
import { readableCause } from '../../src/domain/readable-cause';
import type { TextRef } from '../../src/domain/sparc/text-ref';
import { whileHeartbeating } from '../heartbeat';
import { ChunkStream } from './chunk-stream';
import type { SparcDependencies } from './dependencies';
import { TaskFiles } from './task-files';

export interface DraftRequest {
  brief: Brief<TextRef>;
  assignment: Assignment<TextRef>;
  /** The artifact that shows the reply as it arrives. */
  streamTo?: string;
}

export type StoredDraft = Draft<{ hash: string }>;

export interface DraftingActivities {
  callModel(request: DraftRequest): Promise<StoredDraft>;
}

const OUTAGE_PAUSE_MS = 500;

export function createDraftingActivities(deps: SparcDependencies): DraftingActivities {
  const { store, author, logger } = deps;

  async function announceRetry(files: TaskFiles, key: string, cause: string): Promise<void> {
    const { id: taskId, contextId } = files.task;
    const parts = [
      { kind: 'text' as const, text: `The model call will be repeated: ${readableCause(cause)}` },
    ];
    const message = { messageId: randomUUID(), role: 'agent' as const, parts, taskId, contextId };
    await store.tasks.append(taskId, `${key}:busy`, [
      {
        kind: 'status',
        status: { state: 'working', message, timestamp: new Date().toISOString() },
      },
    ]);
  }

  /** A reply that is paid for waits out an outage of the database. */
  async function keep(files: TaskFiles, draft: Draft, signal: AbortSignal): Promise<Json> {
    for (;;) {
      try {
        return await store.replies.put(files.task.id, files.activityKey, { ...draft });
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        await sleep(OUTAGE_PAUSE_MS, undefined, { signal });
      }
    }
  }

  async function callAndStore(
    files: TaskFiles,
    request: DraftRequest,
    signal: AbortSignal,
  ): Promise<Json> {
    const taskId = files.task.id;
    const key = `${files.activityKey}:${activityInfo().attempt}`;
    const stream =
      request.streamTo === undefined
        ? undefined
        : new ChunkStream(store.tasks, { taskId, key, name: request.streamTo }, (error) =>
            logger.warn('A chunk of model text was not stored', { taskId, error }),
          );
    try {
      const draft = await author.write(
        taskId,
        await files.resolve<Brief>(request.brief),
        await files.resolve<Assignment>(request.assignment),
        { signal, onText: stream?.push },
      );
      return await keep(files, draft, signal);
    } catch (error) {
      if (error instanceof ModelBusyError) await announceRetry(files, key, error.message);
      throw error;
    } finally {
      await stream?.close();
    }
  }

  return {
    callModel: (request) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const reply =
          (await store.replies.get(files.task.id, files.activityKey)) ??
          (await callAndStore(files, request, signal));
        const draft = reply as unknown as Draft;
        return { ...draft, content: { hash: await files.put(draft.content) } };
      }),
  };
}
