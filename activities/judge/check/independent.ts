import { PermanentError } from '../../../src/domain/errors';
import { BudgetExceeded, type Meter } from '../../../src/domain/sparc/budget';
import type { IndependentAuthor } from '../../../src/judge/check';
import type { SparcDependencies } from '../../dependencies';
import { payOnce } from '../../model/paid-call';
import { recordExchange } from '../../model/transcripts';
import type { OpenRepo } from '../../open-repo';

const STEP = 'check';

/** The model as a check's second author. Each reply is stored, so a repeated check pays for none again. */
export async function independentAuthorOf(
  { author, repoAuthor, store }: SparcDependencies,
  { files, signal }: OpenRepo,
  meter: Meter,
): Promise<IndependentAuthor> {
  const write: IndependentAuthor['author']['write'] = async (...order) => {
    const [, , , assignment] = order;
    const key = `independent:${'draw' in assignment ? assignment.draw : assignment.step}`;
    try {
      meter.reserveCall(STEP);
    } catch (error) {
      throw error instanceof BudgetExceeded ? new PermanentError(error.message) : error;
    }
    const draft = await payOnce(store, { files, key, signal }, () => repoAuthor.write(...order));
    if (draft.exchange) await recordExchange(files, key, draft.exchange);
    meter.addUsage(STEP, draft);
    return draft;
  };
  const { name } = await author.profile(signal);
  return { author: { write }, model: name, taskId: files.task.id, call: { signal } };
}
