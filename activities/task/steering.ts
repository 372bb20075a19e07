import { type ArtifactHashes, type Message, textOf } from '../../src/domain/content';
import type { TaskStore } from '../../src/domain/ports/task-store';
import { gotStarted } from '../../src/domain/sparc/phases';
import { commandIn } from '../../src/domain/sparc/replies';
import type { Task } from '../../src/domain/task';
import type { ReceivedMessage } from '../../src/domain/workflow-contract';
import { toReceivedMessage } from './received-message';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from './task-files';
import type { Quick } from '../queues';

/** What a retry takes over from the attempts before it. */
export interface EarlierAttempts {
  artifacts: ArtifactHashes;
  /** What was said to them after the request, oldest first. */
  messages: ReceivedMessage[];
  /** Says so if there were too many. */
  notice?: string;
}

export interface SteeringActivities {
  /** The artifacts that callers see now. A draft has no hash. */
  listArtifacts(): Quick<Record<string, string | null>>;
  /** Adds guidance that came in a signal to the task's history, and gives its hash. */
  recordGuidance(text: string, from: string): Quick<string>;
  recallAttempts(latestId: string): Quick<EarlierAttempts>;
}

const MOST_RECALLED = 50;
/** The workflow reads no more of a message than whether it is a command. */
const TEXT_SHOWN = 100;

/** Latest first. */
async function attemptsUpTo(tasks: TaskStore, caller: string, latestId: string): Promise<Task[]> {
  const attempts: Task[] = [];
  let id: string | undefined = latestId;
  while (id !== undefined && attempts.length < MOST_RECALLED) {
    const attempt: Task | undefined = await tasks.get(caller, id, { includeArtifacts: false });
    if (attempt) attempts.push(attempt);
    id = attempt?.predecessorId;
  }
  return attempts;
}

export function createSteeringActivities({ store }: SparcDependencies): SteeringActivities {
  return {
    async listArtifacts() {
      const { task } = await TaskFiles.open(store);
      const hashes = await store.tasks.artifactHashes(task.caller, task.id);
      const names = await store.tasks.artifactNames(task.id);
      return { ...Object.fromEntries(names.map((name) => [name, null])), ...hashes };
    },

    async recordGuidance(text, from) {
      const files = await TaskFiles.open(store);
      const { id: taskId, contextId } = files.task;
      const hash = await files.put(text);
      const messageId = `guidance-${hash.slice(0, 12)}-${files.activityKey.replaceAll(':', '-')}`;
      const parts = [{ kind: 'text' as const, text }];
      const metadata = { from };
      const message: Message = { messageId, role: 'user', parts, taskId, contextId, metadata };
      await store.tasks.append(taskId, messageId, [{ kind: 'message', message }]);
      return hash;
    },

    async recallAttempts(latestId) {
      const { caller } = (await TaskFiles.open(store)).task;
      const attempts = await attemptsUpTo(store.tasks, caller, latestId);
      const source = attempts.find(({ labels }) => gotStarted(labels));
      const said = attempts
        .toReversed()
        .flatMap(({ history }) => history.slice(1).filter(({ role }) => role === 'user'))
        .filter((message) => message.parts.length > 1 || !commandIn(textOf(message)));
      const notice = `Only the last ${MOST_RECALLED} of ${said.length} earlier messages were taken over.`;
      const messages = said.slice(-MOST_RECALLED).map(async (message) => {
        const received = await toReceivedMessage(message, { caller, from: caller }, store.blobs);
        return { ...received, text: received.text.trim().slice(0, TEXT_SHOWN) };
      });
      return {
        artifacts: source ? await store.tasks.artifactHashes(caller, source.id) : {},
        messages: await Promise.all(messages),
        notice: said.length > MOST_RECALLED ? notice : undefined,
      };
    },
  };
}
