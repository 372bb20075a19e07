import { UnavailableError } from '../domain/errors';
import type { TaskEvent } from '../domain/events';
import type { Logger } from '../domain/ports/logger';
import type { TaskFeed } from '../domain/ports/task-store';
import type { Database } from './database';
import type { SizedEvent } from './event-log';
import { keyOf } from './keys';
import { LogReader } from './log-reader';

const IDS_PER_QUERY = 500;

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

  async function* follow(
    taskId: string,
    seq: number,
    signal: AbortSignal,
  ): AsyncIterable<TaskEvent> {
    if (signal.aborted) return;
    if (closed) throw closed;
    const reader = readerOf(taskId);
    reader.followers += 1;
    let left = false;
    // Each is listened for once: adding a listener for each event would cost more than sending it.
    let onNews: (() => void) | undefined;
    let onLeave: (() => void) | undefined;
    const stopListening = reader.onNews(() => onNews?.());
    const news = (): Promise<void> => new Promise((resolve) => (onNews = onLeave = resolve));
    const unlessLeft = (page: Promise<SizedEvent[]>): Promise<SizedEvent[]> =>
      new Promise((resolve, reject) => {
        onLeave = () => resolve([]);
        page.then(resolve, reject);
      });
    // Also called on abort, since a stalled consumer never resumes this generator.
    const leave = (): void => {
      if (left) return;
      left = true;
      signal.removeEventListener('abort', leave);
      stopListening();
      onLeave?.();
      if (--reader.followers > 0) return;
      reader.stop();
      if (readers.get(taskId) === reader) readers.delete(taskId);
    };
    signal.addEventListener('abort', leave);
    try {
      for (let cursor = Math.max(seq, 0); !left;) {
        const found = reader.after(cursor);
        if (!found) {
          await news();
          continue;
        }
        const events = Array.isArray(found) ? found : await unlessLeft(found);
        if (events.length === 0) return;
        for (const { event } of events) {
          if (left) return;
          cursor = event.seq;
          yield event;
        }
      }
    } finally {
      leave();
    }
  }

  poll();
  return {
    follow,
    onChange: (listener) => database.hints.listen((taskId) => listener(taskId)),
    close() {
      closed ??= new UnavailableError('database', 'The store is closed. Try again.');
      clearTimeout(timer);
      for (const reader of readers.values()) reader.stop(closed);
    },
  };
}
