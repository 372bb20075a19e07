// What one task costs on the topology of docker-compose.yml. Linux only, since it reads /proc.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { startTopology, type Replica } from '../../test/production/topology';
import { queryPostgres } from '../../test/support/postgres';
import { CHUNK_REQUEST, startScriptedModel } from '../../test/support/scripted-model';

const [TASKS, WAITING, AT_ONCE, WARM_UP] = [16, 100, 2, 4];
const IDLE_SECONDS = 5;
const TICKS_A_SECOND = 100;

/** Its own CPU time, and that of the children that it has waited for. */
function cpuSeconds(pid: number): { own: number; children: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ').map(Number);
  const [user = 0, system = 0, childUser = 0, childSystem = 0] = fields.slice(11, 15);
  return {
    own: (user + system) / TICKS_A_SECOND,
    children: (childUser + childSystem) / TICKS_A_SECOND,
  };
}

function megabytes(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024);
}

async function runTasks(
  api: Replica,
  count: number,
  sparc: object,
  state: string,
): Promise<string[]> {
  const ids: string[] = [];
  let started = 0;
  const lane = async (): Promise<void> => {
    while (started++ < count) {
      const options = { metadata: { sparc }, configuration: { blocking: true } };
      const task = await api.send(`${CHUNK_REQUEST} (${Math.random()})`, options);
      if (task.status.state !== state) throw new Error(JSON.stringify(task.status));
      ids.push(task.id);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  return ids;
}

async function main(): Promise<void> {
  const model = await startScriptedModel();
  const topology = await startTopology(model.env);
  try {
    const [api, worker] = await Promise.all([topology.start('api'), topology.start('worker')]);
    await worker.healthy();
    const sql = (text: string) => queryPostgres(topology.adminUrl.replace(/\w+$/, 'sparc'), text);
    const [{ path }] = await sql(`select current_setting('data_directory') as path`);
    const postmaster = parseInt(readFileSync(`${path}/postmaster.pid`, 'utf8'));
    const backends = () =>
      readFileSync(`/proc/${postmaster}/task/${postmaster}/children`, 'utf8').trim().split(' ');
    const cpu = (): Record<string, number> => ({
      api: cpuSeconds(api.pid).own,
      worker: cpuSeconds(worker.pid).own,
      sandboxes: cpuSeconds(worker.pid).children,
      temporal: cpuSeconds(topology.temporalPid).own,
      postgres: [postmaster, ...backends().map(Number)]
        .map(cpuSeconds)
        .reduce((total, { own, children }) => total + own + children, 0),
    });
    const cpuSince = (start: Record<string, number>, per: number) =>
      Object.entries(cpu()).map(
        ([name, now]) => `${name} ${((now - start[name]!) / per).toFixed(3)}`,
      );
    const memory = (field: 'VmRSS' | 'VmHWM') =>
      `api ${megabytes(api.pid, field)}, worker ${megabytes(worker.pid, field)}`;
    const bytes = async (): Promise<number> => {
      await sql('vacuum full');
      const tables = 'select sum(pg_total_relation_size(relid)) as size from pg_stat_user_tables';
      return Number((await sql(tables))[0].size);
    };

    console.log(`Resident MB at start: ${memory('VmRSS')}`);
    await runTasks(api, WARM_UP, {}, 'completed');
    const bytesBefore = await bytes();
    let start = cpu();
    await sleep(IDLE_SECONDS * 1000);
    console.log(`Idle, CPU seconds a second: ${cpuSince(start, IDLE_SECONDS).join(', ')}`);

    start = cpu();
    const [startedAt, calls] = [Date.now(), model.calls.length];
    const ids = await runTasks(api, TASKS, {}, 'completed');
    console.log(`${TASKS} tasks, ${AT_ONCE} at once, in ${(Date.now() - startedAt) / 1000} s`);
    console.log(`CPU seconds a task: ${cpuSince(start, TASKS).join(', ')}`);
    console.log(`Peak resident MB: ${memory('VmHWM')}`);
    console.log(`Model calls a task: ${(model.calls.length - calls) / TASKS}`);
    console.log(`Database bytes a task: ${Math.round(((await bytes()) - bytesBefore) / TASKS)}`);
    const { artifacts } = await api.call('tasks/get', { id: ids[0] });
    console.log(`Artifacts of a task, as JSON: ${JSON.stringify(artifacts).length} bytes`);

    const connection = await Connection.connect({ address: topology.temporalAddress });
    const { workflow } = new Client({ connection });
    const runs = await Promise.all(ids.map((id) => workflow.getHandle(id).describe()));
    await connection.close();
    const mean = (values: number[]) => Math.round(values.reduce((a, b) => a + b) / values.length);
    const [events, size] = [
      runs.map((it) => it.historyLength),
      runs.map((it) => it.historySize ?? 0),
    ];
    console.log(`History a task: ${mean(events)} events, ${mean(size)} bytes`);

    console.log(`Resident MB before tasks wait: ${memory('VmRSS')}`);
    await runTasks(api, WAITING, { approve: ['specification'] }, 'input-required');
    console.log(`Resident MB with ${WAITING} waiting: ${memory('VmRSS')}`);
  } finally {
    await Promise.all([topology.close(), model.close()]);
  }
}

main().catch((error: unknown) => {
  console.error(error);
  // The scripted model would keep the process alive after a failed start.
  process.exit(1);
});
