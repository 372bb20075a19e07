import { z } from 'zod';
import { UsageError } from '../../src/cli/failures';
import { LANGUAGES } from '../../src/domain/language';
import { JavaScriptTask, PythonTask } from './human-eval';
import { parseLine, readJsonLines, type Line } from './json-lines';
import type { EvalTask } from './task';

const text = z.string().regex(/\S/, 'must not be empty');

const OwnRow = z.strictObject({
  id: z.union([text, z.number()]).optional(),
  request: text,
  language: z.string().trim().toLowerCase().pipe(z.enum(LANGUAGES)),
  tests: text,
  solution: text.optional(),
  wrongSolution: text.optional(),
});

function taskOf(line: Line, index: number): EvalTask {
  const has = (key: string): boolean => key in Object(line.value);
  if (has('entry_point')) return parseLine(has('declaration') ? JavaScriptTask : PythonTask, line);
  const { id = index + 1, tests, ...row } = parseLine(OwnRow, line);
  return { ...row, id: String(id).trim(), hiddenTests: tests };
}

/** Reads HumanEval in Python, HumanEvalPack in JavaScript, or one's own tasks. */
export function readTasks(file: string): EvalTask[] {
  const tasks = readJsonLines(file).map(taskOf);
  if (tasks.length === 0) throw new UsageError(`${file} holds no task.`);
  const seen = new Set<string>();
  for (const { id } of tasks) {
    if (seen.has(id)) throw new UsageError(`${file} has two tasks with the id ${id}. Rename one.`);
    seen.add(id);
  }
  return tasks;
}

export interface Selection {
  /** Ids, whole or from after the slash, with commas between them. */
  tasks?: string;
  every?: number;
  limit?: number;
}

export function selectTasks(all: EvalTask[], { tasks, every = 1, limit }: Selection): EvalTask[] {
  const named = tasks
    ?.toLowerCase()
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean)
    .map((name) => {
      const task =
        all.find(({ id }) => id.toLowerCase() === name) ??
        all.find(({ id }) => id.toLowerCase().endsWith(`/${name}`));
      if (task) return task;
      throw new UsageError(`No task has the id ${name}. The first in the file is ${all[0]?.id}.`);
    });
  if (named?.length === 0) throw new UsageError('--tasks takes ids with commas between them.');
  return [...new Set(named ?? all)].filter((_, index) => index % every === 0).slice(0, limit);
}
