import { setTimeout as sleep } from 'node:timers/promises';
import {
  CHUNK_CODE,
  CHUNK_REFACTORED,
  CHUNK_REQUEST,
  CHUNK_TESTS,
  fenced,
} from '../../../test/support/scripted-model';
import { messageFor, type WireTask } from '../client';
import { atMost, median, millis, now, type Row, seconds, sum, times } from '../findings';
import type { MainServer, Server } from '../rig';

const MODEL_CALL_MS = 1000;
const MOST_CALLS = 12;
const WARM_UP_TASKS = 4;
const TASKS = 3;

const REPLIES = {
  specification: '1. Groups hold `size` items, in order.\n2. The last group may be shorter.\n',
  analysis: 'An empty array gives no groups.',
  pseudocode: 'Step through the items by size and collect each slice.',
  architecture: fenced('export function chunk<T>(items: T[], size: number): T[][];\n'),
  red: fenced(CHUNK_TESTS),
  green: fenced(CHUNK_CODE),
  refactor: fenced(CHUNK_REFACTORED),
  completion: 'Call `chunk` with an array and a size.',
};

interface Call {
  step: string;
  from: number;
  to: number;
}

/** The stretches in which no call was open, each named after what it came before. */
function waitsOf(calls: Call[], from: number, to: number): Map<string, number> {
  const waits = new Map<string, number>();
  let busyUntil = from;
  for (const call of [...calls, { step: 'the answer', from: to, to }]) {
    waits.set(call.step, (waits.get(call.step) ?? 0) + Math.max(0, call.from - busyUntil));
    busyUntil = Math.max(busyUntil, call.to);
  }
  return waits;
}

export async function completeCodingTask({ client }: Server): Promise<WireTask> {
  const task = await client.complete(messageFor(CHUNK_REQUEST));
  const verdict = task.metadata?.sparc?.verdict;
  if (verdict !== 'passed') throw new Error(`The task's verdict is ${verdict}.`);
  return task;
}

export async function historyEvents({ temporal }: MainServer, workflowId: string): Promise<number> {
  const workflow = temporal.workflow.getHandle(workflowId);
  await workflow.result();
  return (await workflow.describe()).historyLength;
}

export const taskRow: Row = async function* (rig) {
  const [server, model] = [await rig.main(), await rig.model()];
  model.use();
  for (let count = 0; count < WARM_UP_TASKS; count++) await completeCodingTask(server);

  let calls: Call[] = [];
  const slowly = (step: string, reply: string) => async (): Promise<string> => {
    const call = { step, from: now(), to: Infinity };
    calls.push(call);
    await sleep(MODEL_CALL_MS);
    call.to = now();
    return reply;
  };
  model.use(Object.fromEntries(Object.entries(REPLIES).map(([s, text]) => [s, slowly(s, text)])));
  rig.atEndOfRow(() => model.use());

  const runs = [];
  for (let count = 0; count < TASKS; count++) {
    calls = [];
    const from = now();
    const task = await completeCodingTask(server);
    const wallMs = now() - from;
    if (calls.length > MOST_CALLS) throw new Error(`The task made ${calls.length} model calls.`);
    const waits = waitsOf(calls, from, from + wallMs);
    const modelMs = wallMs - sum([...waits.values()]);
    runs.push({ task, wallMs, modelMs, waits, ratio: wallMs / modelMs });
  }
  const ratios = runs.map(({ ratio }) => ratio);
  const { task, wallMs, modelMs, waits, ratio } = runs[ratios.indexOf(median(ratios))]!;
  yield {
    measure: `A one-function task of ${calls.length} model calls, the median of ${ratios.map(times).join(', ')}`,
    figure: `${seconds(wallMs)} beside ${seconds(modelMs)} with a call open, ${times(ratio)}`,
    target: atMost(1.08, ratio),
  };
  yield {
    measure: 'Time with no call open, before',
    figure: [...waits].map(([step, ms]) => `${step} ${millis(ms)}`).join(', '),
  };
  yield { measure: 'History events', figure: String(await historyEvents(server, task.id)) };
};
