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
import type { Call } from '../call';
import { unavailable, type ProtocolError } from '../errors';
import { DONE, type StreamedResults, resultsOf, type StreamStep } from '../results';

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

  /** The updates after `seq` in their wire form, until the task ends or asks for input. */
  updates(task: Task, seq: number, { wire, signal }: Call): StreamedResults {
    if (hasEnded(task.status.state) && seq >= task.seq) {
      return resultsOf({ next: () => Promise.resolve(DONE) });
    }
    const events = this.feed.follow(task.id, seq, signal)[Symbol.asyncIterator]();
    let isOver = false;
    const stop = async (): Promise<StreamStep> => {
      isOver = true;
      await events.return?.();
      return DONE;
    };
    const show = (step: IteratorResult<TaskEvent>): StreamStep | Promise<StreamStep> => {
      if (isOver) return DONE;
      if (step.done) throw interrupted(task);
      const event = step.value;
      if (event.kind === 'message') return next();
      const final = endsStream(event, task);
      const result = wire.update(event.kind === 'status' ? { ...event, final } : event);
      if (final) void stop();
      return { value: { id: event.seq, result } };
    };
    const next = (): Promise<StreamStep> => events.next().then(show);
    return resultsOf({ next, return: stop });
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
