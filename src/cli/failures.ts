import type { TaskState } from '../domain/task';

export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3 } as const;

/** The command was typed wrongly, or names something that cannot be used. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

export function exitCodeOf(state: TaskState): number {
  if (state === 'completed') return EXIT.ok;
  return state === 'input-required' ? EXIT.waiting : EXIT.failed;
}

export function messageOf(error: unknown): string {
  return (error as Partial<Error> | undefined)?.message ?? String(error);
}

export function systemCodeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'it does not exist',
  EISDIR: 'it is a folder',
  EEXIST: 'it is a file, not a folder',
  ENOTDIR: 'part of its path is a file, not a folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
};

export function fileProblemOf(error: unknown): string {
  return FILE_PROBLEMS[systemCodeOf(error) ?? ''] ?? messageOf(error);
}
