import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { AgentClient } from '../../src/cli/client/agent-client';
import { remoteEndpoint } from '../../src/cli/client/endpoint';
import { stateOf, textOf } from '../../src/cli/client/wire';
import { PHASES } from '../../src/domain/sparc/phases';
import { serverFiles } from '../../src/temporal/embedded/server-files';
import { writeTarball } from '../../src/workspace/write-tarball';
import { familyOf } from '../../test/support/processes';
import { startScriptedModel, type ModelCallRecord } from '../../test/support/scripted-model';
import { createStack } from '../../test/support/stack';
import type { Scenario } from './scripts';

/** Hears each request to the model, with the time since that task's last reply. The reply waits for it. */
export type OnRequest = (call: ModelCallRecord, wallMs: number) => unknown;

export interface LoopRig {
  /** Runs so many tasks of one scenario at once. Throws unless each completes. */
  play(scenario: Scenario, onRequest: OnRequest, tasks?: number): Promise<void>;
  /** Of the server, Temporal and the sandbox so far. */
  cpuMs(): number;
  /** In the database and in Temporal's. */
  storedBytes(): [number, number];
  peakMb(): number;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, it) => total + it, 0);

export const median = (numbers: number[]): number =>
  numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? NaN;

function bytesIn(file: string): number {
  const database = new Sqlite(file, { readonly: true });
  const read = (name: string): number => database.pragma(name, { simple: true }) as number;
  const bytes = (read('page_count') - read('freelist_count')) * read('page_size');
  database.close();
  return bytes;
}

/** Lends a new built server, with its default settings and a scripted model. */
export async function withServer<T>(work: (rig: LoopRig) => Promise<T>): Promise<T> {
  const model = await startScriptedModel({}, { callsTools: true });
  const stack = createStack(model.env);
  try {
    const server = await stack.start();
    const client = new AgentClient(remoteEndpoint(server.url), { patienceMs: 0, onNotice() {} });

    async function play(scenario: Scenario, onRequest: OnRequest, tasks = 1): Promise<void> {
      const repliedAt = new Map<string, number>();
      const reply = async (call: ModelCallRecord) => {
        const { step, taskId, messages, results, arrivedAt } = call;
        await onRequest(call, arrivedAt - (repliedAt.get(taskId) ?? NaN));
        const calls = scenario.turns[messages.filter(({ role }) => role === 'assistant').length];
        model.calls.length = 0;
        repliedAt.set(taskId, performance.now());
        if (step === 'triage') return 'fix';
        const failure = results.find((result) => /^Exit code [^0]/.test(result));
        if (failure && !scenario.mayFail) return { status: 400, message: failure };
        return calls ? { calls } : { status: 400, message: `No turn is left: ${results.join()}` };
      };
      const steps = [...PHASES, 'triage', 'red', 'green', 'refactor'];
      model.use(Object.fromEntries(steps.map((step) => [step, reply])));

      const tree = Object.entries(scenario.files).map(
        ([path, text]) => [path, { kind: 'file', bytes: Buffer.from(text) }] as const,
      );
      const raw = (await writeTarball(new Map(tree))).toString('base64');
      const parts = [{ text: scenario.request }, { filename: 'repository.tar.gz', raw }];
      const runOne = async (_: unknown, number: number): Promise<void> => {
        const { task } = await client.send(
          { messageId: `${number} ${scenario.request}`, role: 'ROLE_USER', parts },
          { sparc: { ...scenario.options, forceTask: true } },
        );
        await client.follow(task?.id ?? '', undefined, () => {});
        const { status } = await client.get(task?.id ?? '');
        if (stateOf(status) !== 'completed') throw new Error(textOf(status.message));
      };
      await Promise.all(Array.from({ length: tasks }, runOne));
    }

    return await work({
      play,
      cpuMs() {
        const both = [...familyOf(server.pid), ...familyOf(stack.temporalPid())];
        return sum([...new Map(both.map(({ pid, cpuMs }) => [pid, cpuMs])).values()]);
      },
      storedBytes: () => [
        bytesIn(join(stack.dataDir, 'sparc.db')),
        bytesIn(serverFiles(stack.dataDir).database),
      ],
      peakMb: () =>
        Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) /
        1024,
    });
  } finally {
    await stack.close();
    await model.close();
  }
}
