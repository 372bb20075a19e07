import { randomUUID } from 'node:crypto';
import type { Store } from '../../src/domain/ports/store';
import type { TextRef } from '../../src/domain/content';
import type { TaskRecord } from '../../src/domain/task';
import { currentTask, currentWriter } from './current-run';

/** The stored content of the task that the running activity belongs to. */
export class TaskFiles {
  private constructor(
    private readonly store: Store,
    readonly task: TaskRecord,
    /** The same for every attempt of this activity, and for no other. */
    readonly activityKey: string,
  ) {}

  static async open(store: Store): Promise<TaskFiles> {
    const { runId, activityId } = currentWriter();
    return new TaskFiles(store, await currentTask(store.tasks), `${runId}:activity:${activityId}`);
  }

  put(content: string | Uint8Array): Promise<string> {
    return this.store.blobs.put(this.task.caller, content);
  }

  /** As `put`, for entries of the task's transcript. */
  transcribe(entries: string[]): Promise<string[]> {
    return this.store.transcripts.append(this.task, entries);
  }

  read(hash: string): Promise<string> {
    return this.store.blobs.readText(this.task.caller, hash);
  }

  async readIfAny(hash: string | undefined): Promise<string | undefined> {
    return hash === undefined ? undefined : this.read(hash);
  }

  readBytes(hash: string): Promise<Uint8Array> {
    return this.store.blobs.read(this.task.caller, hash);
  }

  putJson(value: unknown): Promise<string> {
    return this.put(JSON.stringify(value));
  }

  async readJson<T>(hash: string): Promise<T> {
    return JSON.parse(await this.read(hash)) as T;
  }

  /** Says what a slow step is doing. It is left out while the task waits, or once `replyKey` has a reply. */
  async say(text: string, replyKey?: string): Promise<void> {
    const { id: taskId, contextId } = this.task;
    const messageId = randomUUID();
    const parts = [{ kind: 'text' as const, text }];
    const message = { messageId, role: 'agent' as const, parts, taskId, contextId };
    const status = { state: 'working' as const, message, timestamp: new Date().toISOString() };
    await this.store.tasks.append(taskId, messageId, [{ kind: 'status', status }], {
      notWaiting: true,
      noReplyUnder: replyKey,
    });
  }

  /** Replaces each `TextRef` in a value with its text. */
  async resolve<T>(value: unknown): Promise<T> {
    if (typeof value !== 'object' || value === null) return value as T;
    if (Array.isArray(value)) return Promise.all(value.map((item) => this.resolve(item))) as T;
    if ('hash' in value) return this.read((value as Exclude<TextRef, string>).hash) as T;
    const entries = Object.entries(value).map(async ([key, item]) => [
      key,
      await this.resolve(item),
    ]);
    return Object.fromEntries(await Promise.all(entries)) as T;
  }
}
