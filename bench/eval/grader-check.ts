import type { Sandbox } from '../../src/domain/ports/sandbox';
import { exampleTests, grade, gradeHidden, type Grade } from './grading';
import type { EvalTask } from './task';

export interface TaskCheck {
  id: string;
  solution?: Grade;
  wrongSolution?: Grade;
  hasExamples: boolean;
  /** The solution on the request's examples: a failure is a misread example or a wrong one. */
  examples?: Grade;
}

export async function checkTask(sandbox: Sandbox, task: EvalTask): Promise<TaskCheck> {
  const { id, language, solution: code, wrongSolution } = task;
  const tests = exampleTests(task);
  return {
    id,
    solution: code ? await gradeHidden(sandbox, task, code) : undefined,
    wrongSolution: wrongSolution ? await gradeHidden(sandbox, task, wrongSolution) : undefined,
    hasExamples: tests !== undefined,
    examples: code && tests ? await grade(sandbox, { language, code, tests }) : undefined,
  };
}

export function misgradings({ id, solution, wrongSolution }: TaskCheck): string[] {
  return [
    ...(solution?.allPass === false ? [`${id}: the solution fails. ${solution.fault}`] : []),
    ...(wrongSolution?.allPass ? [`${id}: the wrong solution passes.`] : []),
  ];
}

export function describeChecks(checks: TaskCheck[]): string[] {
  const count = (kind: 'solution' | 'wrongSolution' | 'examples', allPass: boolean): string => {
    const grades = checks.flatMap((check) => check[kind] ?? []);
    return `${grades.filter((each) => each.allPass === allPass).length} of ${grades.length}`;
  };
  const bare = checks.filter(({ hasExamples }) => !hasExamples).map(({ id }) => id);
  return [
    ...checks.flatMap(misgradings),
    ...checks.flatMap(({ id, examples }) =>
      examples?.fault ? [`${id}: the solution fails the examples. ${examples.fault}`] : [],
    ),
    ...(bare.length > 0 ? [`No example was read in: ${bare.join(', ')}`] : []),
    `Solutions that pass: ${count('solution', true)}`,
    `Wrong solutions that fail: ${count('wrongSolution', false)}`,
    `Requests in which examples were read: ${checks.length - bare.length} of ${checks.length}`,
    `Solutions that pass those examples: ${count('examples', true)}`,
  ];
}
