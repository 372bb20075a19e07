import type { Program, Sandbox } from '../../src/domain/ports/sandbox';
import { exampleCallees, examplesAsTests, findExamples } from '../../src/model/reading';
import type { EvalTask } from './task';

export interface Grade {
  allPass: boolean;
  passed: number;
  fault?: string;
}

/** Simpler than the product's gates and apart from them, so that their faults cannot hide here. */
export async function grade(sandbox: Sandbox, program: Program): Promise<Grade> {
  const { outcome, cases, problem } = await sandbox.runTests(program);
  if (outcome !== 'finished') return { allPass: false, passed: 0, fault: problem ?? outcome };
  const passed = cases.filter(({ status }) => status === 'passed').length;
  const other = cases.find(({ status }) => status !== 'passed');
  if (other) {
    return { allPass: false, passed, fault: `${other.name}: ${other.message ?? other.status}` };
  }
  if (cases.some(({ assertions }) => assertions > 0)) return { allPass: true, passed };
  return { allPass: false, passed, fault: 'no assertion ran' };
}

export function gradeHidden(sandbox: Sandbox, task: EvalTask, code: string): Promise<Grade> {
  return grade(sandbox, { language: task.language, code, tests: task.hiddenTests });
}

/** The examples that the product reads in the request, as tests; `undefined` if it reads none. */
export function exampleTests({ language, request }: EvalTask): string | undefined {
  const examples = findExamples(language, request, exampleCallees(language, request));
  return examples.length > 0 ? examplesAsTests(language, examples) : undefined;
}
