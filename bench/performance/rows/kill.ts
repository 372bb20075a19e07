import { setTimeout as sleep } from 'node:timers/promises';
import { CHUNK_REQUEST } from '../../../test/support/scripted-model';
import { MODEL_ACTIVITY } from '../../../workflows/task/activity-options';
import { messageFor } from '../client';
import { atMost, now, type Row, seconds, times } from '../findings';
import type { Server } from '../rig';

const KILLS = 2;
const STEP = 'pseudocode';
const PATIENCE_MS = 60_000;

async function inTime(reached: Promise<unknown>): Promise<void> {
  const outcome = await Promise.race([reached, sleep(PATIENCE_MS, 'late', { ref: false })]);
  if (outcome === 'late') throw new Error('The model was not called.');
}

export const killRow: Row = async function* (rig) {
  const [{ temporalAddress, temporal }, model] = [await rig.main(), await rig.model()];
  const dataDir = rig.folder();
  async function start(): Promise<Server> {
    const settings = { TEMPORAL_ADDRESS: temporalAddress, SPARC_TASK_QUEUE: 'killed' };
    const server = await rig.startBuilt(dataDir, settings);
    await server.client.healthy();
    return server;
  }

  let worker = await start();
  let call = model.hold(STEP);
  const id = await worker.client.start(messageFor(CHUNK_REQUEST, { sparcPhase: STEP }));
  await inTime(call.reached);
  const delays: number[] = [];
  for (let kill = 0; kill < KILLS; kill++) {
    const spare = await start();
    call = model.hold(STEP);
    const killed = now();
    await worker.process.stop('SIGKILL');
    await inTime(call.reached);
    delays.push(now() - killed);
    worker = spare;
  }
  call.release();
  await temporal.workflow.result(id);

  const timeoutMs = parseFloat(MODEL_ACTIVITY.heartbeatTimeout) * 1000;
  const ratio = Math.max(...delays) / timeoutMs;
  yield {
    measure: 'Kill -9 in a model call to that call on a second worker',
    figure: `${delays.map(seconds).join(' and ')} beside a heartbeat timeout of ${seconds(timeoutMs)}, at worst ${times(ratio)}`,
    target: atMost(1.5, ratio),
  };
};
