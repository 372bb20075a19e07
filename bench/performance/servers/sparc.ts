import { chunkNumber, placeOf, type Steps, TICKS, tickText } from '../workload';
import type { Serve } from './main';
import { steps } from './steps';
import { tickingModel } from './ticking-model';
import { built } from '../built';

const { loadConfig, publishArtifact, startServer, taskFiles, whileHeartbeating } =
  built<typeof import('../../../src/index')>('index');

const activities: Steps = {
  ...steps,
  storeChunk: async (index) => (await taskFiles()).put(chunkNumber(index)),
  publishTicks: (gate, share) =>
    whileHeartbeating(async () => {
      await steps.awaitGate(gate, share);
      for (let index = 0; index < TICKS; index++) {
        await publishArtifact({ name: 'tick', text: tickText(index, await steps.tick()) });
      }
      await steps.tick();
    }),
  publishChunks: (count) =>
    whileHeartbeating(async () => {
      for (let index = 0; index < count; index++) {
        await publishArtifact({ ...placeOf(index, count), text: chunkNumber(index) });
      }
    }),
};

const SKILLS = ['emptySteps', 'echo', 'ticks', 'workflowTicks', 'largeArtifact'];

/** The built server with its default settings, and the benchmark's skills beside its own. */
export const serve: Serve = (bundlePath, modelName) => {
  const config = loadConfig();
  Object.assign(config.worker, { bundlePath });
  const skills = SKILLS.map((id) => ({ id, name: id, description: id, workflowType: id }));
  const model = modelName === 'ticking' ? tickingModel : undefined;
  return startServer(config, { skills, activities, model });
};
