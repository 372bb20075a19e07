import { setImmediate } from 'node:timers';
import type { Transaction } from './database';

type Work<T> = (transaction: Transaction) => Promise<T>;

/** Runs `work` in a transaction of its own, which must begin by the deadline. */
type Commit = <T>(work: Work<T>, deadline: number) => Promise<T>;

interface Waiting {
  work: Work<unknown>;
  deadline: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Gives the writes of one turn of the event loop one transaction, and so one sync to disk. None
 * resolves before that commit. If it fails, each runs again alone, and only the faulty one fails.
 */
export function groupCommits(commit: Commit): Commit {
  const waiting: Waiting[] = [];

  function alone(write: Waiting): void {
    commit(write.work, write.deadline).then(
      (result) => write.resolve(result),
      (error: unknown) => write.reject(error),
    );
  }

  function flush(): void {
    const group = waiting.splice(0);
    if (group.length === 1) return group.forEach(alone);
    const all: Work<unknown[]> = async (transaction) => {
      const results: unknown[] = [];
      for (const { work } of group) results.push(await work(transaction));
      return results;
    };
    commit(all, group[0]!.deadline).then(
      (results) => group.forEach((write, index) => write.resolve(results[index])),
      () => group.forEach(alone),
    );
  }

  return (work, deadline) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ work, deadline, resolve, reject }) === 1) setImmediate(flush);
    });
}
