import { randomUUID } from 'node:crypto';
import { postgresBin, startPostgres } from '../../../test/support/postgres';
import { messageFor } from '../client';
import { atLeast, type Finding, millis, repeat, type Row, sum, timed, times } from '../findings';
import { cpuMs } from '../processes';
import { type Rig, temporalPid } from '../rig';
import { EMPTY_STEPS } from '../workload';
import { historyEvents } from './task';

const AT_ONCE = 16;
const ROUNDS = 2;
const TASKS_A_ROUND = 32;
const BARE_QUEUE = 'bare';

type Run = () => Promise<unknown>;

const skillMessage = (): object => messageFor('Go.', { skill: 'emptySteps' });
const perSecond = (count: number, ms: number): number => (count * 1000) / ms;

/** Tasks run through Temporal, with the processor time that the worker and Temporal spend on them. */
class Contender {
  private readonly rounds: { ms: number; cpu: number[] }[] = [];
  lastWorkflowId = '';

  constructor(
    private readonly run: () => Promise<string>,
    private readonly pids: [worker: number, temporal: number],
  ) {}

  async round(): Promise<void> {
    const before = this.pids.map(cpuMs);
    const ms = await timed(() =>
      repeat(TASKS_A_ROUND, AT_ONCE, async () => (this.lastWorkflowId = await this.run())),
    );
    this.rounds.push({ ms, cpu: this.pids.map((pid, index) => cpuMs(pid) - before[index]!) });
  }

  /** The first round only warms up. */
  get result(): { rate: number; cpu: string } {
    const rounds = this.rounds.slice(1);
    const tasks = rounds.length * TASKS_A_ROUND;
    const cpu = (index: number): string => millis(sum(rounds.map((it) => it.cpu[index]!)) / tasks);
    return {
      rate: perSecond(tasks, sum(rounds.map(({ ms }) => ms))),
      cpu: `${cpu(0)} in Node and ${cpu(1)} in Temporal`,
    };
  }
}

async function rateOf(count: number, run: Run): Promise<string> {
  await repeat(count / 2, AT_ONCE, run);
  return perSecond(count, await timed(() => repeat(count, AT_ONCE, run))).toFixed(0);
}

async function dbos(rig: Rig): Promise<Finding> {
  const measure = 'DBOS on PostgreSQL (a library call with no HTTP; fsync off)';
  if (!postgresBin) return { measure, figure: 'not measured, since PostgreSQL is not installed' };
  const { DBOS } = await import('@dbos-inc/dbos-sdk');
  const postgres = await startPostgres();
  rig.atEndOfRow(() => postgres.stop());
  const steps = async (): Promise<void> => {
    for (let step = 0; step < EMPTY_STEPS; step++) {
      await DBOS.runStep(() => Promise.resolve(), { name: 'emptyStep' });
    }
  };
  const workflow = DBOS.registerWorkflow(steps, { name: 'emptySteps' });
  const systemDatabaseUrl = await postgres.createDatabase();
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl, logLevel: 'error', runAdminServer: false });
  await DBOS.launch();
  rig.atEndOfRow(() => DBOS.shutdown());
  return { measure, figure: `${await rateOf(200, workflow)} a second` };
}

export const throughputRow: Row = async function* (rig) {
  const server = await rig.main();
  const worker = await rig.startPeer('bare-worker', server.temporalAddress, BARE_QUEUE);
  const temporal = temporalPid(server);
  const ours = new Contender(
    async () => (await server.client.complete(skillMessage())).id,
    [server.process.pid, temporal],
  );
  const bare = new Contender(async () => {
    const workflowId = randomUUID();
    await server.temporal.workflow.execute('bareSteps', { workflowId, taskQueue: BARE_QUEUE });
    return workflowId;
  }, [worker.process.pid, temporal]);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const contender of round % 2 ? [ours, bare] : [bare, ours]) await contender.round();
  }

  const ratio = ours.result.rate / bare.result.rate;
  yield {
    measure: `Tasks of ${EMPTY_STEPS} empty activities, ${ROUNDS * TASKS_A_ROUND} of each kind, ${AT_ONCE} at once`,
    figure: `${ours.result.rate.toFixed(1)} a second beside ${bare.result.rate.toFixed(1)} bare workflows, ${times(ratio)}`,
    target: atLeast(0.95, ratio),
  };
  yield { measure: 'CPU for each', figure: `${ours.result.cpu}; bare, ${bare.result.cpu}` };
  yield {
    measure: 'History events',
    figure: `${await historyEvents(server, ours.lastWorkflowId)}; bare, ${await historyEvents(server, bare.lastWorkflowId)}`,
  };
  yield await dbos(rig);
  const { client } = await rig.startPeer('sdk');
  yield {
    measure: '@a2a-js/sdk in memory (nothing survives a restart)',
    figure: `${await rateOf(2000, () => client.complete(skillMessage()))} a second`,
  };
};
