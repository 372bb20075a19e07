import type { TaskEvent } from '../../domain/events';
import type { TaskFeed } from '../../domain/ports/task-store';
import {
  hasEnded,
  isSettled,
  type Task,
  type TaskLabels,
  type TaskRecord,
  type TaskState,
} from '../../domain/task';
import { unavailable, type ProtocolError } from '../errors';
import type { Update } from '../wire/wire';

export interface NumberedUpdate {
  seq: number;
  update: Update;
}

type StatusTest = (state: TaskState, labels?: TaskLabels) => boolean;

function interrupted(task: TaskRecord): ProtocolError {
  return unavailable(
    `This server is shutting down, and task ${task.id} goes on. Subscribe to it again shortly.`,
    { taskId: task.id },
  );
}

/** A question that the log has moved past is history, and does not end a stream that replays it. */
function endsStream(event: TaskEvent, known: TaskRecord): boolean {
  if (event.kind !== 'status' || !isSettled(event.status.state)) return false;
  if (hasEnded(event.status.state) || event.seq > known.seq) return true;
  const { state, timestamp, message } = known.status;
  return (
    state === 'input-required' &&
    timestamp === event.status.timestamp &&
    message?.messageId === event.status.message?.messageId
  );
}

/** Follows tasks' logs. */
export class TaskWatcher {
  constructor(private readonly feed: TaskFeed) {}

  /** The updates after `seq`, until the task ends or asks for input. */
  async *updates(task: Task, seq: number, signal: AbortSignal): AsyncIterable<NumberedUpdate> {
    if (hasEnded(task.status.state) && seq >= task.seq) return;
    for await (const event of this.feed.follow(task.id, seq, signal)) {
      if (event.kind === 'message') continue;
      const final = endsStream(event, task);
      yield { seq: event.seq, update: event.kind === 'status' ? { ...event, final } : event };
      if (final) return;
    }
    throw interrupted(task);
  }

  /** Waits until the task next ends or asks for input. */
  async untilSettled(task: TaskRecord, signal: AbortSignal): Promise<void> {
    if (!(await this.until(task, isSettled, signal))) throw interrupted(task);
  }

  /** Whether the task takes a state that is `wanted` within this time. */
  async within(
    milliseconds: number,
    task: TaskRecord,
    wanted: StatusTest = () => true,
  ): Promise<boolean> {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), milliseconds);
    try {
      return await this.until(task, wanted, timeout.signal);
    } finally {
      clearTimeout(timer);
    }
  }

  private async until(task: TaskRecord, wanted: StatusTest, signal: AbortSignal): Promise<boolean> {
    if (hasEnded(task.status.state)) return true;
    for await (const event of this.feed.follow(task.id, task.seq, signal)) {
      if (event.kind === 'status' && wanted(event.status.state, event.labels)) return true;
    }
    return false;
  }
}
