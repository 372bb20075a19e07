import { createHash } from 'node:crypto';
import { activityInfo } from '@temporalio/activity';
import type { Assignment, Brief, Draft } from '../../src/domain/ports/author';
import type { ModelCall } from '../../src/domain/ports/model';
import type { RepoAssignment } from '../../src/domain/ports/repo-author';
import type { TaskStore } from '../../src/domain/ports/task-store';
import type { TextRef } from '../../src/domain/content';
import { whileHeartbeating } from '../heartbeat';
import { announcingSilence } from './silence';
import { ChunkStream } from './chunk-stream';
import { type PaidCall, payOnce } from './paid-call';
import { sceneOf, type SceneRef } from './repo-edits';
import { recordExchange } from './transcripts';
import type { SparcDependencies } from '../dependencies';
import { currentWriter } from '../task/current-run';
import { TaskFiles } from '../task/task-files';
import type { OnModelQueue } from '../queues';

/** A step of a repository task comes with what it shows of the repository. */
export type DraftAssignment =
  | { assignment: Assignment<TextRef>; scene?: undefined }
  | { assignment: RepoAssignment<TextRef>; scene: SceneRef };

export type DraftRequest = DraftAssignment & {
  brief: Brief<TextRef>;
  /** The artifact that shows the reply as it arrives. */
  streamTo?: string;
  /** Which of the task's model calls this is. */
  number?: number;
};

export type StoredDraft = Omit<Draft<{ hash: string }>, 'exchange'>;

export interface DraftingActivities {
  callModel(request: DraftRequest): OnModelQueue<StoredDraft>;
}

/** How many sandbox runs soon follow a step. After refactoring, most are mutants. */
const RUNS_AFTER: Partial<Record<string, number>> = { red: 2, green: 4, repair: 2, refactor: 8 };

/**
 * A run that goes on from a restored history may number its activities otherwise than it first did.
 * It must still find its stored replies, and never take one that was for another request.
 */
function replyKeyOf(request: DraftRequest): string {
  const { workflowExecution, activityId } = activityInfo();
  const digest = createHash('sha256').update(JSON.stringify(request)).digest('hex').slice(0, 24);
  return `${workflowExecution?.runId}:draft:${request.number ?? activityId}:${digest}`;
}

export function createDraftingActivities(deps: SparcDependencies): DraftingActivities {
  const { store, author, logger } = deps;

  /**
   * An attempt that Temporal has given up may still be running while the task moves on, by another
   * attempt, a Reset or a move to another phase. Its text must not spoil a finished file.
   */
  function untilReplaced({ files, key }: PaidCall, artifactId: string): Pick<TaskStore, 'append'> {
    const condition = {
      noReplyUnder: key,
      notFinishedSince: { artifactId, seq: files.task.seq },
    };
    return { append: (taskId, key, events) => store.tasks.append(taskId, key, events, condition) };
  }

  async function write(files: TaskFiles, request: DraftRequest, call: ModelCall): Promise<Draft> {
    const { id, caller } = files.task;
    const { assignment, scene: ref } = request;
    const brief = await files.resolve<Brief>(request.brief);
    if (ref) {
      const scene = await sceneOf(files, await deps.snapshots.open(caller, ref.snapshot), ref);
      return deps.repoAuthor.write(id, brief, scene, await files.resolve(assignment), call);
    }
    const runs = RUNS_AFTER[assignment.step];
    if (runs) deps.sandbox.expectRuns(brief.language, runs);
    return author.write(id, brief, await files.resolve(assignment), call);
  }

  async function stream(paid: PaidCall, request: DraftRequest): Promise<Draft> {
    const { files, signal } = paid;
    const taskId = files.task.id;
    const key = `${paid.key}:${activityInfo().attempt}`;
    const [name, by] = [request.streamTo, currentWriter()];
    const chunks =
      name === undefined
        ? undefined
        : new ChunkStream(untilReplaced(paid, name), { taskId, key, name, by }, (error) =>
            logger.warn('A chunk of model text was not stored', { taskId, error }),
          );
    const call = { signal, onText: chunks?.push };
    return announcingSilence(
      store.tasks,
      { task: files.task, activityKey: paid.key },
      call,
      (watched) => write(files, request, watched),
    ).finally(() => chunks?.close());
  }

  return {
    callModel: (request) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const paid = { files, key: replyKeyOf(request), signal };
        const { exchange, ...draft } = await payOnce(store, paid, () => stream(paid, request));
        // Side by side, so that they can share a commit.
        const [hash] = await Promise.all([
          files.put(draft.content),
          exchange && recordExchange(files, paid.key, exchange),
        ]);
        return { ...draft, content: { hash } };
      }),
  };
}
