import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../domain/errors';
import { hasEnded, type TaskRecord } from '../domain/task';
import type { Database, Db, LoggedEvent } from './database';
import { eventsIn, readEvents, type SizedEvent } from './event-log';
import { findTask } from './task-rows';

const PAGE_EVENTS = 128;
const WINDOW_EVENTS = 256;
const WINDOW_SIZE = 2 * 1024 * 1024;
const OUTAGE_MS = 30_000;
const RETRY_MS = 200;

/**
 * Reads one task's log for all of its followers in this process. They share a window of the latest
 * events; one that falls out of it reads pages from the log, so a stall holds one page at most.
 */
export class LogReader {
  followers = 0;
  /** The last event read. Undefined until the task is found. */
  head: number | undefined;
  private task: TaskRecord | undefined;
  private ended = false;
  private stopped = false;
  private failure: Error | undefined;
  private reading = false;
  private stale = false;
  private readonly window: SizedEvent[] = [];
  private windowSize = 0;
  /** Followers that have asked in vain since the last news. */
  private caughtUp = 0;
  private readonly pages = new Map<number, Promise<SizedEvent[]>>();
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly database: Database,
    private readonly taskId: string,
  ) {}

  get failed(): boolean {
    return this.failure !== undefined;
  }

  /** Reads what is new. Hints that come during a read cost one more read between them. */
  refresh(): void {
    this.stale = true;
    if (this.reading) return;
    this.reading = true;
    this.readWhileStale().catch((error: Error) => this.stop(error));
  }

  /** Takes what this process has just committed, which spares reading it back if it comes next. */
  hear(rows: LoggedEvent[] = []): void {
    const { task, head } = this;
    const isNext = task && head !== undefined && !this.reading && rows[0]?.seq === head + 1;
    const page = isNext && eventsIn(task, rows);
    if (!page) return this.refresh();
    for (const entry of page) this.remember(entry);
    this.wake();
  }

  stop(failure?: Error): void {
    this.stopped = true;
    this.failure ??= failure;
    this.wake();
  }

  /** The events after `seq`: empty once there will be no more, undefined while there are none yet. */
  after(seq: number): SizedEvent[] | Promise<SizedEvent[]> | undefined {
    if (this.failure) throw this.failure;
    if (this.head === undefined || seq >= this.head) {
      if (++this.caughtUp >= this.followers) this.forget();
      return this.ended ? [] : undefined;
    }
    const behind = this.head - seq;
    return behind <= this.window.length ? this.window.slice(-behind) : this.page(seq);
  }

  /** Calls `listener` whenever `after` may have another answer. Gives the function that stops this. */
  onNews(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private async readWhileStale(): Promise<void> {
    while (this.stale && !this.ended && !this.stopped) {
      this.stale = false;
      if (this.head === undefined) {
        const task = await this.patiently((db) => findTask(db, this.taskId));
        this.task = task;
        this.head = task?.seq;
        this.ended = !task || hasEnded(task.status.state);
      } else {
        const page = await this.page(this.head);
        for (const entry of page) this.remember(entry);
        this.stale ||= page.length > 0;
      }
      this.wake();
    }
    this.reading = false;
  }

  private remember(entry: SizedEvent): void {
    const { event } = entry;
    this.head = event.seq;
    this.ended = event.kind === 'status' && hasEnded(event.status.state);
    this.window.push(entry);
    this.windowSize += entry.size;
    while (
      this.window.length > WINDOW_EVENTS ||
      (this.windowSize > WINDOW_SIZE && this.window[1])
    ) {
      this.windowSize -= this.window.shift()?.size ?? 0;
    }
  }

  /** Followers at the same place share one query. */
  private page(seq: number): Promise<SizedEvent[]> {
    const page =
      this.pages.get(seq) ??
      this.patiently((db) => readEvents(db, this.taskId, seq, PAGE_EVENTS)).finally(() =>
        this.pages.delete(seq),
      );
    this.pages.set(seq, page);
    return page;
  }

  private async patiently<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const deadline = Date.now() + OUTAGE_MS;
    for (;;) {
      try {
        return await this.database.read(work);
      } catch (error) {
        const mayPass = error instanceof UnavailableError && Date.now() < deadline;
        if (!mayPass || this.stopped) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  /** Events that outstay their use reach V8's old space, where they pile up until a full collection. */
  private forget(): void {
    this.window.length = this.windowSize = 0;
  }

  private wake(): void {
    this.caughtUp = 0;
    for (const listener of this.listeners) listener();
  }
}
