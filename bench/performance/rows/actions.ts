import { setTimeout as sleep } from 'node:timers/promises';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DEV_SERVER_FLAGS, ensureTemporalCli } from '../../../src/temporal/embedded';
import { choosePort, LOOPBACK } from '../../../src/temporal/embedded/ports';
import { CHUNK_REQUEST } from '../../../test/support/scripted-model';
import { messageFor, type WireTask } from '../client';
import { atLeast, millis, type Row, sum, timed, times } from '../findings';
import type { Rig } from '../rig';
import { completeCodingTask } from './task';

const STEP = 'pseudocode';
const SLOW_CALL_MS = 60_000;
/** What this row counts for that call on release 0.1.0, which sent four heartbeats a second. */
const ACTIONS_OF_0_1_0 = 248;
/** When to cancel, in the model call. These fall at different times between two looks for a cancel. */
const CANCELS_AFTER_MS = [50, 300, 550, 800];
const MOST_CANCEL_MS = 1000;
/** Temporal hands its counts to the metrics page once a second. */
const METRICS_LAG_MS = 2000;

type Counts = Map<string, number>;

/**
 * A Temporal server for this row alone. Its metric `action` counts what Temporal Cloud bills: starts,
 * activities, heartbeats, timers, signals, queries, search attribute updates, and one for all the
 * local activities of a workflow task. See https://docs.temporal.io/cloud/actions.
 */
async function startCountingTemporal(rig: Rig): Promise<[string, () => Promise<Counts>]> {
  const { SPARC_TEMPORAL_CLI: cliPath, PATH: searchPath } = process.env;
  const { path } = await ensureTemporalCli({ cliPath, searchPath });
  const port = await choosePort({ variable: '--metrics-port', chosen: 0, usual: 0 });
  const temporal = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path },
      extraArgs: [...DEV_SERVER_FLAGS, '--metrics-port', String(port)],
      log: { format: 'pretty', level: 'never' },
    },
  });
  rig.atEndOfRow(() => temporal.teardown());

  async function count(): Promise<Counts> {
    await sleep(METRICS_LAG_MS);
    const page = await (await fetch(`http://${LOOPBACK}:${port}/metrics`)).text();
    const counts: Counts = new Map();
    const lines = /^action\{action_type="([^"]+)".*namespace="default".*\} (\S+)$/gm;
    for (const [, type = '', value] of page.matchAll(lines)) {
      counts.set(type, (counts.get(type) ?? 0) + Number(value));
    }
    return counts;
  }
  return [temporal.address, count];
}

export const actionsRow: Row = async function* (rig) {
  const [address, count] = await startCountingTemporal(rig);
  const model = await rig.model();
  const server = await rig.startBuilt(rig.folder(), { TEMPORAL_ADDRESS: address });
  const { client } = server;
  await client.healthy();
  model.use();
  const oneCall = (): object => messageFor(CHUNK_REQUEST, { sparcPhase: STEP });

  let before = await count();
  async function actionsSince(): Promise<{ total: number; figure: string }> {
    const after = await count();
    const added = [...after].map(([type, n]) => [type, n - (before.get(type) ?? 0)] as const);
    before = after;
    const total = sum(added.map(([, n]) => n));
    if (total === 0) throw new Error('Temporal counted no actions.');
    const kinds = added.flatMap(([type, n]) => (n > 0 ? [`${n} ${type}`] : []));
    return { total, figure: `${total} (${kinds.join(', ')})` };
  }

  await completeCodingTask(server);
  const whole = await actionsSince();
  yield {
    measure: 'Actions of a one-function task, if the model answers at once',
    figure: whole.figure,
  };

  const slow = model.hold(STEP);
  void slow.reached.then(() => sleep(SLOW_CALL_MS)).then(slow.release);
  await client.complete(oneCall());
  const { total, figure } = await actionsSince();
  const ratio = ACTIONS_OF_0_1_0 / total;
  yield {
    measure: `Actions of a task of one model call of ${SLOW_CALL_MS / 1000} s`,
    figure: `${figure}, ${times(ratio)} fewer than the ${ACTIONS_OF_0_1_0} of release 0.1.0`,
    target: atLeast(10, ratio),
  };

  const delays: number[] = [];
  for (const afterMs of CANCELS_AFTER_MS) {
    const call = model.hold(STEP);
    const id = await client.start(oneCall());
    await call.reached;
    await sleep(afterMs);
    const cancel = async (): Promise<void> => {
      const { status } = await client.call<WireTask>('CancelTask', { id });
      if (status.state !== 'TASK_STATE_CANCELED') throw new Error(`A task is ${status.state}.`);
    };
    delays.push(await timed(cancel));
    call.release();
  }
  yield {
    measure: 'From a cancel in a model call to its answer',
    figure: delays.map(millis).join(', '),
    target: { text: 'within a second', met: Math.max(...delays) <= MOST_CANCEL_MS },
  };
};
