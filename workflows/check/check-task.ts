import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { CheckRuling, PatchToCheck } from '../../activities/judge/check';
import { isPatchName, type CheckTaskOptions } from '../../src/domain/check-task';
import { BudgetExceeded, Meter } from '../../src/domain/sparc/budget';
import { commandIn } from '../../src/domain/sparc/replies';
import { mainQueue, sandboxQueue } from '../activities';
import { ofThisRevision } from '../sparc/new-runs';
import { withinTimeBudget } from '../sparc/time-budget';
import { defineSkill, type TaskContext } from '../task';

type CheckTask = TaskContext<CheckTaskOptions>;

const STEP = 'check';

/** The skill `check`: the judge on a patch that somebody else wrote. */
const runCheck = defineSkill<CheckTaskOptions>(async (task) => {
  const meter = new Meter(task.options.budget);
  task.note({ metrics: meter.metrics });
  const ruling = await check(task, meter).catch((error: unknown) => {
    if (!isCancellation(error)) task.note({ labels: { verdict: 'failed' } });
    throw error;
  });
  const { verdict, isAccepted, text, artifacts, usage } = ruling;
  meter.add(STEP, usage);
  for (const artifact of artifacts) task.queue.artifact(artifact);
  task.note({ labels: { verdict, step: 'done' } });
  if (isAccepted) return text;
  throw new Error(text.split('\n')[0]);
});

export const sparcCheck = ofThisRevision(runCheck);

async function check(task: CheckTask, meter: Meter): Promise<CheckRuling> {
  const { request, options } = task;
  const { job, mutationSeconds, independent, budget, existingTests = 'keep' } = options;
  const patch = request.files.find(({ name }) => isPatchName(name));
  if (!patch) throw new Error('a check needs a file named *.patch or *.diff.');

  await task.status('Reading the repository.', { step: 'prepare' });
  const repository = await inTime(meter, () =>
    mainQueue('prepare').findBaseOfPatch(request, options),
  );
  const { builtOn } = repository.base;
  if (builtOn) await task.record(`The base includes the patch of task ${builtOn}.`);
  const sent = { repository, patchHash: patch.hash, requestHash: request.textHash };
  const judge = async (existingTests: PatchToCheck['existingTests']): Promise<CheckRuling> => {
    await task.status('Checking the patch.', { step: STEP });
    const claim = { job, mutationSeconds, independent, budget, existingTests };
    return inTime(meter, () =>
      sandboxQueue('check the patch').judgeSentPatch({ ...sent, ...claim }),
    );
  };

  const ruling = await judge(existingTests === 'keep' ? 'keep' : 'update');
  if (existingTests !== 'ask' || !ruling.isAccepted || !ruling.testChanges) return ruling;
  const reply = await task.ask(
    `The patch passes, but changes tests that were there before:\n\n${ruling.testChanges}\n\nReply "approve" to allow that. Any other reply refuses it.`,
    { step: 'test-changes' },
  );
  if (commandIn(reply.text) !== 'approve') return judge('keep');
  await task.record(`The changes to existing tests were approved by ${reply.from}.`);
  return ruling;
}

async function inTime<T>(meter: Meter, step: () => Promise<T>): Promise<T> {
  const scope = new CancellationScope();
  let isOver = false;
  const running = scope.run(step);
  const stopped = running.catch(() => undefined).then(() => (isOver = true));
  try {
    const isInTime = await withinTimeBudget({ meter, phase: STEP, isWaiting: false }, () => isOver);
    if (!isInTime) throw new BudgetExceeded('maxSeconds', meter.budget);
    return await running;
  } finally {
    scope.cancel();
    await stopped;
  }
}
