import { join } from 'node:path';
import type { A2AClient, WireTask } from '../client';
import { atMost, median, millis, type Row, timed, times } from '../findings';
import type { Rig } from '../rig';
import { storeTasks } from '../stored-tasks';

const [FEW, MANY] = [10_000, 100_000];
const WARM_UP_CALLS = 200;
const CALLS = 300;

interface Filled {
  client: A2AClient;
  size: number;
  /** Each is read once, so that no cache answers. */
  unread: string[];
}

async function list({ client, size }: Filled, method: string, params: object): Promise<void> {
  type Page = { tasks: WireTask[]; total?: number; totalSize?: number };
  const { tasks, total, totalSize } = await client.call<Page>(method, params);
  if (tasks.length === 50 && (total ?? totalSize) === size) return;
  throw new Error(
    `${method} gave ${tasks.length} of ${total ?? totalSize} tasks, not 50 of ${size}.`,
  );
}

const CALLS_BY_NAME: Record<string, (filled: Filled) => Promise<void>> = {
  async Get({ client, unread }) {
    const id = unread.pop();
    const task = await client.call<WireTask>('GetTask', { id });
    if (task.id !== id || task.artifacts?.length !== 1) throw new Error(`Task ${id} is not whole.`);
  },
  'List of 50': (filled) => list(filled, 'ListTasks', {}),
  'List of 50 by state, agent type and phase': (filled) =>
    list(filled, 'tasks/list', {
      status: 'completed',
      agentType: 'coder',
      sparcPhase: 'completion',
    }),
};

async function fill(rig: Rig, size: number): Promise<Filled> {
  const dataDir = rig.folder();
  const unread = await storeTasks(join(dataDir, 'sparc.db'), size);
  const settings = { SPARC_ROLE: 'api', TEMPORAL_ADDRESS: (await rig.main()).temporalAddress };
  return { client: (await rig.startBuilt(dataDir, settings)).client, size, unread };
}

export const scaleRow: Row = async function* (rig) {
  const [few, many] = [await fill(rig, FEW), await fill(rig, MANY)];
  for (const [name, call] of Object.entries(CALLS_BY_NAME)) {
    const [withFew, withMany]: [number[], number[]] = [[], []];
    for (let count = 0; count < WARM_UP_CALLS + CALLS; count++) {
      withFew.push(await timed(() => call(few)));
      withMany.push(await timed(() => call(many)));
    }
    const [fewMs, manyMs] = [median(withFew.slice(-CALLS)), median(withMany.slice(-CALLS))];
    yield {
      measure: `${name}, the median of ${CALLS}`,
      figure: `${millis(manyMs)} with ${MANY} tasks beside ${millis(fewMs)} with ${FEW}, ${times(manyMs / fewMs)}`,
      target: atMost(1.5, manyMs / fewMs),
    };
  }
};
