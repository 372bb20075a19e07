import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadCommandConfig } from '../config';
import { ModelBusyError } from '../domain/errors';
import type { ProgressListener } from '../domain/ports/health';
import type { Model } from '../domain/ports/model';
import type { RepoWriter } from '../domain/ports/repo-author';
import type { IndependentAuthor } from '../judge/check';
import { createModel } from '../model';
import { createRepoAuthor } from '../model/repo/author';
import { createLogger } from './logging';

const WAITS_MS = [1000, 4000, 16_000];
const LONGEST_WAIT_MS = 60_000;

/** There is no Temporal here to repeat a call that the provider was too busy for. */
function patient(author: RepoWriter): Pick<RepoWriter, 'write'> {
  return {
    async write(...call) {
      for (const waitMs of WAITS_MS) {
        try {
          return await author.write(...call);
        } catch (error) {
          if (!(error instanceof ModelBusyError)) throw error;
          const { signal } = call[4];
          await sleep(Math.min(error.retryAfterMs ?? waitMs, LONGEST_WAIT_MS), null, { signal });
        }
      }
      return author.write(...call);
    },
  };
}

/** The user's model, for `sparc check --independent`. `onOpen` is given what has to be closed. */
export async function openIndependentAuthor(
  signal: AbortSignal,
  onProgress: ProgressListener,
  onOpen: (model: Model) => void,
): Promise<IndependentAuthor> {
  const { model: settings, secrets } = loadCommandConfig();
  const model = createModel(settings, createLogger({ logLevel: 'error', secrets }));
  onOpen(model);
  const profile = await model.prepare(onProgress);
  const author = createRepoAuthor(model, { profile: () => Promise.resolve(profile) });
  return { author: patient(author), model: profile.name, taskId: randomUUID(), call: { signal } };
}
