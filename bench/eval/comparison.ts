import type { Model } from '../../src/domain/ports/model';
import { onePrompt, withRetries } from './baselines';
import type { Experiment } from './experiment';
import { SPARC_ARM, tokensOf } from './results';
import { afterOneAnswer, throughAgent } from './sparc-arm';

const ONE_PROMPT = 'one prompt';
const RETRIES = 'prompt and retries';
const ANSWERED = 'after one answer';

/** The retries follow durable-sparc, since they may spend what it spent on the same task. */
export function comparison(model: Model, tasksFile: string): Experiment {
  return {
    arms: [ONE_PROMPT, RETRIES, SPARC_ARM, ANSWERED],
    dataFiles: [tasksFile],
    model,
    async measure(rig, task) {
      const first = await rig.settle(task, ONE_PROMPT, () => onePrompt(rig.model, task));
      const ours = await rig.settle(task, SPARC_ARM, () => throughAgent(rig, task));
      await rig.settle(task, RETRIES, () => withRetries(rig, task, first, tokensOf(ours)));
      await rig.settle(task, ANSWERED, () => afterOneAnswer(rig, task, ours));
    },
  };
}
