import type { Message } from '../../domain/content';
import type { ArtifactChange, StatusChange } from '../../domain/events';
import type { JsonObject } from '../../domain/json';
import type { PushConfig } from '../../domain/ports/push-store';
import type { Task } from '../../domain/task';
import type { Dialect } from '../dialect';

/** A task as callers see it. An absent list was not asked for. */
export interface ShownTask
  extends Pick<Task, 'id' | 'contextId' | 'status'>, Partial<Pick<Task, 'history' | 'artifacts'>> {
  metadata: JsonObject;
}

interface OfTask {
  taskId: string;
  contextId: string;
}

export type Update =
  | { kind: 'task'; task: ShownTask }
  | { kind: 'message'; message: Message }
  | (StatusChange & OfTask & { final: boolean })
  | (ArtifactChange & OfTask);

/** One JSON form of A2A. Version 0.3 has two: its own for JSON-RPC, and ProtoJSON for REST. */
export interface Wire {
  dialect: Dialect;
  form: '1.0' | '0.3' | '0.3-rest';
  task(task: ShownTask): JsonObject;
  /** The result of a send, or one event of a stream. */
  update(update: Update): JsonObject;
  webhook(config: PushConfig): JsonObject;
}
