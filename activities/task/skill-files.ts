// What a skill's own activities may do with their task.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { PermanentError, UnavailableError } from '../../src/domain/errors';
import type { Store } from '../../src/domain/ports/store';
import type { AppendCondition } from '../../src/domain/ports/task-store';
import type { NewArtifact } from '../../src/domain/task-writes';
import { currentRun } from './current-run';
import { artifactChangeOf } from './task-events';
import { TaskFiles } from './task-files';

/** The stored content of a task's caller. Only its hashes need pass through the workflow. */
export interface SkillFiles {
  /** Gives the content's hash. */
  put(content: string | Uint8Array): Promise<string>;
  read(hash: string): Promise<string>;
  readBytes(hash: string): Promise<Uint8Array>;
}

const OUTAGE_PAUSE_MS = 500;

// By attempt, since one process may run several agents, each with its own store.
const stores = new WeakMap<Context, Store>();
const publishers = new WeakMap<Context, Publisher>();

export function lendStore(store: Store): void {
  stores.set(Context.current(), store);
}

function lentStore(caller: string): Store {
  const store = stores.get(Context.current());
  if (store) return store;
  throw new PermanentError(`${caller}() works only in the activities of a skill.`);
}

/** For a skill's own activities. */
export async function taskFiles(): Promise<SkillFiles> {
  const files = await TaskFiles.open(lentStore('taskFiles'));
  return {
    put: (content) => files.put(content),
    read: (hash) => files.read(hash),
    readBytes: (hash) => files.readBytes(hash),
  };
}

/**
 * Publishes from a skill's activity, as `task.artifact` does from its workflow, but with no trip
 * through Temporal. Calls keep their order, and each resolves once it is stored.
 *
 * A retry starts over an artifact that the activity began itself, and the earlier attempt can then
 * no longer write to it. Of the chunks that it adds to an artifact begun elsewhere, a retry skips
 * as many as are stored.
 *
 * @example
 * await publishArtifact({ name: 'log.txt', text: '', lastChunk: false });
 * for await (const text of lines) {
 *   await publishArtifact({ name: 'log.txt', text, append: true, lastChunk: false });
 * }
 * await publishArtifact({ name: 'log.txt', text: '', append: true });
 */
export async function publishArtifact(artifact: NewArtifact): Promise<void> {
  const attempt = Context.current();
  const publisher = publishers.get(attempt) ?? new Publisher(lentStore('publishArtifact'), attempt);
  publishers.set(attempt, publisher);
  await publisher.publish(artifact);
}

const digestOf = (...texts: string[]): string =>
  createHash('sha256').update(JSON.stringify(texts)).digest('hex').slice(0, 24);

/** Sorts as the numbers do. */
const sortable = (...numbers: number[]): string =>
  numbers.map((number) => number.toString(36).padStart(9, '0')).join('');

/** One attempt's artifacts. */
class Publisher {
  private files?: TaskFiles;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly writesByName = new Map<string, number>();
  private readonly begunHere = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly attempt: Context,
  ) {}

  publish(artifact: NewArtifact): Promise<void> {
    const change = artifactChangeOf(artifact);
    const { name } = change.artifact;
    if (!change.append) this.begunHere.add(name);
    const latestRun = currentRun().runId;
    const isBegunHere = this.begunHere.has(name);
    const number = (this.writesByName.get(name) ?? 0) + 1;
    this.writesByName.set(name, number);

    const write = async (): Promise<void> => {
      const { cancellationDetails: canceled, cancellationSignal } = this.attempt;
      // Temporal has given this attempt up, and the workflow may have written the artifact since.
      if (canceled?.timedOut || canceled?.notFound) cancellationSignal.throwIfAborted();
      const files = (this.files ??= await TaskFiles.open(this.store));
      const series = digestOf(files.activityKey, name);
      // A local activity counts its attempts anew on another worker, so the time comes first.
      const { currentAttemptScheduledTimestampMs: time, attempt } = this.attempt.info;
      const own = `${series}:own:`;
      const key = isBegunHere ? own + sortable(time, attempt, number) : `${series}:${number}`;
      const condition: AppendCondition = { latestRun, ...(isBegunHere && { lastKeyUnder: own }) };
      const result = await this.store.tasks.append(files.task.id, key, [change], condition);
      if (result === 'ended') throw new PermanentError(`${name} came after the task had ended.`);
      if (result === 'outdated')
        throw new PermanentError(`A later attempt has taken ${name} over.`);
    };
    const written = this.queue.then(() => this.throughOutages(write));
    this.queue = written.catch(() => undefined);
    return written;
  }

  private async throughOutages(write: () => Promise<void>): Promise<void> {
    for (;;) {
      try {
        return await write();
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        await sleep(OUTAGE_PAUSE_MS, undefined, { signal: this.attempt.cancellationSignal });
      }
    }
  }
}
