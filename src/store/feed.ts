import { UnavailableError } from '../domain/errors';
import type { TaskEvent } from '../domain/events';
import type { Logger } from '../domain/ports/logger';
import type { TaskFeed } from '../domain/ports/task-store';
import type { Database } from './database';
import type { SizedEvent } from './event-log';
import { keyOf } from './keys';
import { LogReader } from './log-reader';

const IDS_PER_QUERY = 500;
const DONE = { done: true, value: undefined } as const;

export function createFeed(
  database: Database,
  pollMs: number,
  logger: Logger,
): TaskFeed & { close(): void } {
  const readers = new Map<string, LogReader>();
  let closed: UnavailableError | undefined;
  let timer: NodeJS.Timeout;
  database.hints.listen((taskId, events) => readers.get(taskId)?.hear(events));

  // A hint can be lost, so the followed tasks are also compared with the log.
  async function refreshThoseBehind(): Promise<void> {
    const ids = [...readers.keys()].map(keyOf);
    for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
      const some = ids.slice(start, start + IDS_PER_QUERY);
      const rows = await database.read((db) =>
        db.selectFrom('tasks').select(['id', 'seq']).where('id', 'in', some).execute(),
      );
      for (const { id, seq } of rows) if (readers.get(id)?.head !== seq) readers.get(id)?.refresh();
    }
  }

  function poll(): void {
    if (closed) return;
    timer = setTimeout(() => {
      void refreshThoseBehind()
        .catch((error: unknown) => logger.debug('Could not poll for events.', { error }))
        .then(poll);
    }, pollMs).unref();
  }

  function readerOf(taskId: string): LogReader {
    const existing = readers.get(taskId);
    if (existing && !existing.failed) return existing;
    const reader = new LogReader(database, taskId);
    readers.set(taskId, reader);
    reader.refresh();
    return reader;
  }

  function follow(taskId: string, seq: number, signal: AbortSignal): AsyncIterator<TaskEvent> {
    if (signal.aborted) return { next: () => Promise.resolve(DONE) };
    const failure = closed;
    if (failure) return { next: () => Promise.reject(failure) };
    const reader = readerOf(taskId);
    reader.followers += 1;
    return new Follower(reader, Math.max(seq, 0), signal, () => {
      if (--reader.followers > 0) return;
      reader.stop();
      if (readers.get(taskId) === reader) readers.delete(taskId);
    });
  }

  poll();
  return {
    follow: (...place) => ({ [Symbol.asyncIterator]: () => follow(...place) }),
    onChange: (listener) => database.hints.listen((taskId) => listener(taskId)),
    close() {
      closed ??= new UnavailableError('database', 'The store is closed. Try again.');
      clearTimeout(timer);
      for (const reader of readers.values()) reader.stop(closed);
    },
  };
}

/**
 * One consumer's place in a task's log. It is no generator: that would hold several promises for
 * each waiting stream, and copying those is most of what a garbage collection then costs.
 */
class Follower implements AsyncIterator<TaskEvent> {
  private page: SizedEvent[] = [];
  private taken = 0;
  private isPaging = false;
  private hasLeft = false;
  private asking?: { resolve(step: IteratorResult<TaskEvent>): void; reject(error: unknown): void };
  private readonly stopListening: () => void;

  constructor(
    private readonly reader: LogReader,
    private cursor: number,
    private readonly signal: AbortSignal,
    private readonly onLeave: () => void,
  ) {
    this.stopListening = reader.onNews(() => this.answer());
    // A stalled consumer never asks again, so an abort must free it.
    signal.addEventListener('abort', this.leave);
  }

  next(): Promise<IteratorResult<TaskEvent>> {
    if (this.hasLeft) return Promise.resolve(DONE);
    return new Promise((resolve, reject) => {
      this.asking = { resolve, reject };
      this.answer();
    });
  }

  return(): Promise<IteratorResult<TaskEvent>> {
    this.leave();
    return Promise.resolve(DONE);
  }

  private answer(): void {
    if (!this.asking || this.isPaging) return;
    const entry = this.page[this.taken++];
    if (!entry) return this.turnPage();
    this.cursor = entry.event.seq;
    this.asking.resolve({ value: entry.event });
    this.asking = undefined;
  }

  private turnPage(): void {
    this.page = [];
    try {
      const found = this.reader.after(this.cursor);
      if (Array.isArray(found)) return this.take(found);
      this.isPaging = found !== undefined;
      found?.then(
        (page) => this.take(page),
        (error: unknown) => this.fail(error),
      );
    } catch (error) {
      this.fail(error);
    }
  }

  private take(page: SizedEvent[]): void {
    if (page.length === 0 || this.hasLeft) return this.leave();
    this.page = page;
    this.taken = 0;
    this.isPaging = false;
    this.answer();
  }

  private fail(error: unknown): void {
    this.asking?.reject(error);
    this.leave();
  }

  private readonly leave = (): void => {
    if (this.hasLeft) return;
    this.hasLeft = true;
    this.page = [];
    this.signal.removeEventListener('abort', this.leave);
    this.stopListening();
    this.asking?.resolve(DONE);
    this.asking = undefined;
    this.onLeave();
  };
}
