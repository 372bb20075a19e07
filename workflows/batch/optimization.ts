import type { Comparison, TestedDelivery } from '../../activities/batch/optimization';
import { ITEM_ERRORS } from '../../src/domain/batch/results';
import { artifactHeader, codeFiles } from '../../src/domain/sparc/artifacts';
import { type FrozenSuite, isGreen, type Trial } from '../../src/domain/sparc/trial';
import { quick } from '../activities';
import { ItemFailure, type ItemRun } from './item-run';

type Attempt = Pick<Comparison, 'outcome' | 'reason' | 'artifact' | 'after' | 'notices'>;

interface Subject extends TestedDelivery {
  taskId: string;
  suites: FrozenSuite[];
}

/** Refactors a task's code under its frozen tests. What stays green is published by the batch. */
export async function optimize(item: ItemRun): Promise<string> {
  const subject = await freeze(item, await item.settledTask());
  const { taskId, brief, code, suites } = subject;
  const before = await test(item, subject, 'green', code.hash);
  if (!isGreen(before)) {
    const message = `Task ${taskId} does not pass its own tests: ${before.headline}`;
    throw new ItemFailure(ITEM_ERRORS.unsuitable, message);
  }
  const attempt = await refactor(item, subject, before);
  return item.sandbox('before and after').compareCode({
    taskId,
    ...attempt,
    language: brief.language,
    frozenTests: suites.map(({ file, hash }) => ({ file, sha256: hash })),
    before: { file: code.file, codeHash: code.hash, passed: before.passed, failed: before.failed },
  });
}

/** Red tells which tests there are and which of them count, so that none can go missing. */
async function freeze(item: ItemRun, taskId: string): Promise<Subject> {
  const delivery = await quick.findTestedCode(taskId);
  const suites: FrozenSuite[] = [];
  for (const source of delivery.suites) {
    const red = await item.sandbox(`${source.file} on stubs`).runRed(delivery.brief, source);
    suites.push(red.suite);
  }
  if (!suites.some(({ isRed }) => isRed)) {
    const message = `No test of task ${taskId} fails on empty stubs, so none could guard a refactoring.`;
    throw new ItemFailure(ITEM_ERRORS.unsuitable, message);
  }
  return { ...delivery, taskId, suites };
}

function test(
  item: ItemRun,
  { brief: { language }, suites, disputed }: Subject,
  step: 'green' | 'refactor',
  codeHash: string,
): Promise<Trial> {
  const activities = item.sandbox(step === 'green' ? 'tests before' : 'tests after');
  return activities.runTests({ language, step, candidate: 1, codeHash, suites, disputed });
}

async function refactor(item: ItemRun, subject: Subject, before: Trial): Promise<Attempt> {
  const { taskId, brief, code, suites } = subject;
  const { content, problem, notices } = await item.draft(brief, {
    step: 'refactor',
    tests: suites.map(({ hash }) => ({ hash })),
    code: { hash: code.hash },
  });
  const rollBack = (reason?: string): Attempt => ({ outcome: 'rolled-back', reason, notices });
  if (problem) return rollBack(problem);
  if (content.hash === code.hash) return { outcome: 'unchanged', notices };

  const trial = await test(item, subject, 'refactor', content.hash);
  if (!isGreen(trial)) return rollBack(trial.headline);
  if (trial.typeProblems > before.typeProblems) return rollBack('it has more type errors');

  const { codeHash, passed, failed } = trial;
  const { final } = codeFiles(brief.language);
  const { mediaType, metadata } = artifactHeader(final);
  const name = `item-${item.number}-${final}`;
  await item.batch.artifact({ name, mediaType, metadata: { ...metadata, taskId }, hash: codeHash });
  const after = { file: name, codeHash, passed, failed };
  return { outcome: 'refactored', artifact: name, after, notices };
}
