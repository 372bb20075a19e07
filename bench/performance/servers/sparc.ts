import { chunkNumber, type Steps } from '../workload';
import type { Serve } from './main';
import { steps } from './steps';
import { tickingModel } from './ticking-model';
import { built } from '../built';

const { loadConfig, startServer, taskFiles } = built<typeof import('../../../src/index')>('index');

const activities: Steps = {
  ...steps,
  storeChunk: async (index) => (await taskFiles()).put(chunkNumber(index)),
};

const SKILLS = ['emptySteps', 'echo', 'ticks', 'largeArtifact'];

/** The built server with its default settings, and the benchmark's skills beside its own. */
export const serve: Serve = (bundlePath, modelName) => {
  const config = loadConfig();
  Object.assign(config.worker, { bundlePath });
  const skills = SKILLS.map((id) => ({ id, name: id, description: id, workflowType: id }));
  const model = modelName === 'ticking' ? tickingModel : undefined;
  return startServer(config, { skills, activities, model });
};
