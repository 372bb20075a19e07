import { temporal } from '@temporalio/proto';
import { eventually } from '../support/task-harness';
import { eventsOf } from '../support/protocol-server';
import { CHUNK_CODE, CHUNK_REFACTORED, fenced } from '../support/scripted-model';
import {
  artifactNames,
  artifactOf,
  artifactText,
  paramsOf,
  type ShownTask,
  type SparcServer,
  startSparcServer,
} from '../support/sparc-server';

jest.setTimeout(120_000);

const FLAWED = `export function chunk<T>(items: T[], size: number): T[][] {
  const groups: T[][] = [];
  const label: string = size;
  if (size < 0) {
    throw new RangeError(label);
  }
  for (let i = 0; i + size <= items.length; i += size) groups.push(items.slice(i, i + size));
  return groups;
}
`;
const TDD = { sparcPhase: 'refinement', candidates: 1, repairRounds: 0 };
const ONE_CALL = { sparcPhase: 'pseudocode' };
const REFUSAL = { status: 400, message: 'Not this one.' };

let server: SparcServer;
let coded: Promise<ShownTask[]> | undefined;
let design: ShownTask;

const execute = (operation: string, tasks: unknown[], configuration?: object) =>
  server.call('batchtools/execute', { operation, tasks, configuration });
const message = (text: string, options: object = ONE_CALL) => paramsOf({ text, options });
const workflowOf = (id: string) => server.harness.client.workflow.getHandle(id);
const resultsOf = (batch: ShownTask) => artifactOf(batch, 'results.json').parts[0].data;

/** A task whose code passed its tests, and one whose code did not. */
const codedTasks = () =>
  (coded ??= Promise.all([
    server.run({ options: TDD }),
    server.run({ options: TDD, script: { green: fenced(FLAWED) } }),
  ]));

/** Keeps every call of the step open until `release`. */
function holdAll(step: string) {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const from = server.model.calls.length;
  server.model.use({ [step]: () => released.then(() => 'Done.') });
  const calls = () => server.model.calls.slice(from);
  return { release, calls, reached: (n: number) => eventually(() => calls().length >= n) };
}

beforeAll(async () => {
  server = await startSparcServer({ reconciler: { intervalMs: 200 }, freshRuns: true });
  design = await server.run({ options: ONE_CALL });
});
beforeEach(() => server.model.use());
afterAll(() => server.close());

describe('parallel_analysis', () => {
  test('no finding lacks a real file and line, whether measured or from the model', async () => {
    const [sound, flawed] = await codedTasks();
    server.model.use({
      review:
        '- implementation.ts:7: drops the last group.\n- implementation.ts:70: invented line.\n' +
        '- ghost.ts:1: invented file.\n- pseudocode.md:1: too vague.',
    });
    const batch = await execute('parallel_analysis', [flawed.id, sound.id, design.id]);
    const [bad, good, prose] = batch.results.items.map((item: any) => item.result);

    expect(batch).toMatchObject({ operation: 'parallel_analysis', taskCount: 3 });
    expect(bad.measured).toMatchObject({
      tests: { passed: 3, failed: 2 },
      complexity: { highest: 3 },
      typeErrors: [{ line: 3 }],
    });
    expect(bad.measured.coverage.uncoveredLines).toContain(5);
    expect(bad.findings.map((f: any) => [f.kind, f.file])).toEqual([
      ['failing-test', 'examples.ts'],
      ['failing-test', 'tests.ts'],
      ['type-error', 'implementation.ts'],
      ['uncovered', 'implementation.ts'],
      ['review', 'implementation.ts'],
    ]);
    expect(bad.findings[1].quote).toContain('keeps a shorter last group');
    expect(bad.findings[4]).toMatchObject({ line: 7, message: 'drops the last group.' });
    for (const { file, line, quote } of bad.findings) {
      expect(artifactText(flawed, file).split('\n')[line - 1]!.trim()).toBe(quote);
    }
    expect(bad.remarks).toHaveLength(3);

    expect(good.measured).toMatchObject({
      file: 'final_implementation.ts',
      tests: { passed: 5, failed: 0 },
      coverage: { uncoveredLines: [] },
      typeErrors: [],
    });
    expect(prose).toMatchObject({ measured: null, findings: [{ file: 'pseudocode.md' }] });

    const prompts = server.callsOf({ id: batch.taskId }, 'review').map(({ prompt }) => prompt);
    expect(prompts.find((text) => text.includes('3|   const label'))).toContain('2 failed');
    expect(batch.metrics).toMatchObject({ modelCalls: 3, inputTokens: 300, outputTokens: 60 });
    const report = artifactText(await server.get(batch.taskId), 'report.md');
    expect(report).toBe(batch.results.report);
    for (const { id } of [flawed, sound, design]) expect(report).toContain(id);
    expect(report).toContain('implementation.ts:7 (model) drops the last group.');
  });

  test('a recorded result is the one that a new run gives, and says that it is recorded', async () => {
    const [sound] = await codedTasks();
    const [recorded, fresh] = await Promise.all(
      [false, true].map(async (remeasure) => {
        const { results } = await execute('parallel_analysis', [sound.id], { remeasure });
        return JSON.stringify(results.items[0].result.measured);
      }),
    );
    expect(recorded).not.toContain('"recorded":false');
    expect(recorded!.replaceAll('"recorded":true', '"recorded":false')).toBe(fresh);
  });

  test('100 items keep their order, survive a new worker, and leave a small history', async () => {
    const { release, reached, calls } = holdAll('review');
    const tasks = Array.from({ length: 100 }, () => design.id);
    const { id } = await execute('parallel_analysis', tasks, { concurrency: 20, blocking: false });
    await reached(20);
    await server.restartWorker();
    release();

    const { results, metrics } = resultsOf(await server.settled(id));
    expect(results.items.map((item: any) => item.result.taskId)).toEqual(tasks);
    expect(metrics).toMatchObject({ succeeded: 100, peakConcurrency: 20, modelCalls: 100 });
    expect(calls().filter(({ state }) => state === 'finished')).toHaveLength(100);
    const { historyLength, historySize } = await workflowOf(id).describe();
    // Temporal warns at 10,240 events and at 10 MB.
    expect(historyLength).toBeLessThan(4_000);
    expect(historySize).toBeLessThan(2_000_000);
    const history = temporal.api.history.v1.History.encode(await workflowOf(id).fetchHistory());
    const bytes = Buffer.from(history.finish());
    expect([bytes.includes(design.id), bytes.includes('Step through')]).toEqual([true, false]);
  });
});

describe('batch_optimization', () => {
  test('keeps only what stays green, and changes no ended task', async () => {
    const [sound, flawed] = await codedTasks();
    const broken = CHUNK_CODE.replace('i + size', 'i + 1');
    const illTyped = `${CHUNK_CODE}export const version: string = 1;\n`;
    server.model.use({ refactor: [CHUNK_CODE, broken, illTyped].map((code) => fenced(code)) });
    const before = await server.get(sound.id);
    const tasks = [sound.id, sound.id, sound.id, flawed.id, design.id];
    const batch = await execute('batch_optimization', tasks, { concurrency: 1 });
    const [kept, failing, typed, red, codeless] = batch.results.items;

    expect(kept.result).toMatchObject({
      outcome: 'refactored',
      before: { lines: 5, tests: { passed: 5, failed: 0 }, complexity: { highest: 2 } },
      after: { file: 'item-1-final_implementation.ts', tests: { passed: 5, failed: 0 } },
    });
    expect(kept.result.after.sha256).not.toBe(kept.result.before.sha256);
    expect(failing.result).toMatchObject({ outcome: 'rolled-back', after: failing.result.before });
    expect(failing.result.reason).toContain('fails');
    expect(typed.result.reason).toContain('type errors');
    expect(red.error).toMatchObject({ code: -32004, data: { taskId: flawed.id } });
    expect(red.error.message).toContain('does not pass its own tests');
    expect(codeless.error.message).toContain('no code');

    const own = await server.get(batch.taskId);
    expect(artifactNames(own)).toEqual([kept.result.artifact, 'results.json', 'report.md']);
    expect(artifactText(own, kept.result.artifact)).toBe(CHUNK_CODE);
    expect(artifactText(before, 'final_implementation.ts')).toBe(CHUNK_REFACTORED);
    expect(await server.get(sound.id)).toEqual(before);
    expect(batch.metrics).toMatchObject({ modelCalls: 3, succeeded: 3, failed: 2 });
  });
});

describe('concurrent_processing', () => {
  test("runs no more children than asked, and one's failure leaves the rest", async () => {
    let open = 0;
    let most = 0;
    server.model.use({
      pseudocode: async ({ prompt }) => {
        most = Math.max(most, ++open);
        await eventually(() => most >= 2);
        open--;
        return prompt.includes('Write b') ? REFUSAL : 'Done.';
      },
    });
    const items = [...['a', 'b', 'c', 'd'].map((name) => message(`Write ${name}`)), design.id];
    const { taskId, results, metrics } = await execute('concurrent_processing', items, {
      concurrency: 2,
    });
    const [a, b, c, , awaited] = results.items;

    expect(most).toBe(2);
    expect(a.result).toMatchObject({ state: 'completed', artifacts: ['pseudocode.md'] });
    expect(b.error).toMatchObject({ code: -32052, message: expect.stringContaining('Not this') });
    expect(c.result.contextId).not.toBe(a.result.contextId);
    expect(awaited.result.taskId).toBe(design.id);
    expect(metrics).toMatchObject({ peakConcurrency: 2, succeeded: 4, inputTokens: 300 });
    expect(metrics.itemTimeMs).toBeGreaterThan(metrics.wallTimeMs);

    expect((await server.get(a.result.taskId)).metadata.sparc.parent).toBe(taskId);
    const child = await workflowOf(a.result.taskId).describe();
    expect(child.parentExecution?.workflowId).toBe(taskId);
    expect(child.typedSearchAttributes.getAll().map(({ value }) => value)).toContain('coder');
  });

  test('a message sent before is awaited and not paid for again', async () => {
    const sent = message('Write it once');
    const task = await server.call('message/send', sent);
    const { results, metrics } = await execute('concurrent_processing', [sent, sent]);
    expect(results.items.map((item: any) => item.result.taskId)).toEqual([task.id, task.id]);
    expect(server.callsOf(task)).toHaveLength(1);
    expect(metrics.modelCalls).toBe(0);
  });

  test('a child that asks for approval is waited for, on a stream', async () => {
    const asking = message('Write it', { ...ONE_CALL, approve: ['pseudocode'] });
    const batch = await execute('concurrent_processing', [asking], { blocking: false });
    const stream = await server.api.open('tasks/resubscribe', { id: batch.id });
    const { tasks } = await eventually(async () => {
      const page = await server.call('tasks/list', { status: 'input-required' });
      return page.total > 0 && page;
    });
    await server.reply(tasks[0], 'approve');

    const events = (await eventsOf(stream)).map(({ data }) => data.result);
    const { data } = events.find(({ artifact }) => artifact?.name === 'results.json').artifact
      .parts[0];
    expect(data.results.items[0].result).toMatchObject({ taskId: tasks[0].id, state: 'completed' });
    expect(events.at(-1)).toMatchObject({ final: true, status: { state: 'completed' } });
  });

  test('cancel reaches the children, starts no more, and spares an awaited task', async () => {
    const { release, reached, calls } = holdAll('pseudocode');
    const bystander = await server.send({ options: ONE_CALL });
    await reached(1);
    const items = [design.id, bystander.id, ...['a', 'b', 'c'].map((x) => message(`Write ${x}`))];
    const batch = await execute('concurrent_processing', items, {
      concurrency: 3,
      blocking: false,
    });
    await reached(3);
    await workflowOf(batch.id).signal('cancel');

    const ended = await server.settled(batch.id);
    expect(ended.status.state).toBe('canceled');
    const outcomes = resultsOf(ended).results.items.map((item: any) => item.error?.code);
    expect(outcomes).toEqual([undefined, -32053, -32053, -32053, -32053]);
    for (const { taskId } of calls().slice(1)) {
      expect((await server.get(taskId)).status.state).toBe('canceled');
    }
    await eventually(() => calls().filter(({ state }) => state === 'aborted').length === 2);
    release();
    expect((await server.settled(bystander.id)).status.state).toBe('completed');
    expect(calls()).toHaveLength(3);
  });

  test.each([
    ['canceled over A2A', (id: string) => server.call('tasks/cancel', { id })],
    ['terminated in Temporal', (id: string) => workflowOf(id).terminate()],
  ])('a batch %s leaves no child running', async (_how, stop) => {
    const { reached, calls } = holdAll('pseudocode');
    const batch = await execute('concurrent_processing', [message('Write a')], { blocking: false });
    await reached(1);
    await stop(batch.id);
    expect((await server.settled(calls()[0]!.taskId)).status.state).toBe('canceled');
  });
});
