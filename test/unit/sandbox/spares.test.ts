import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/stack';
import { ADD_TESTS, RIGHT_ADD, sandboxWith, summary } from './fixtures';

const { sandbox, tempDir, runTs } = sandboxWith();

/** Deno makes its cache as it starts. */
const started = () =>
  readdirSync(tempDir).filter((name) => readdirSync(join(tempDir, name)).includes('cache'));

async function expectRuns() {
  sandbox.expectRuns('typescript');
  sandbox.expectRuns('typescript');
  await eventually(() => started().length === 2);
}

test('mutants fare the same on spares as on processes that start for them', async () => {
  const code = 'export const add = (a, b) => { while (false); return a + b + 0 * 1; };';
  const program = { language: 'typescript', code, tests: ADD_TESTS } as const;
  const measure = () => sandbox.measureMutation(program, { maxSeconds: 50 });
  const cold = await measure();
  expect([cold?.killed, cold?.survived.length]).toEqual([4, 3]);

  sandbox.expectRuns('typescript', 4);
  await eventually(() => started().length === 4);
  expect(await measure()).toEqual(cold);
  await eventually(() => readdirSync(tempDir).length === 0);
});

test('a spare serves one run, which can be aborted, and closing ends the rest', async () => {
  await expectRuns();
  expect(summary(await runTs(RIGHT_ADD))).toEqual(['adds: passed, 1']);
  await eventually(() => readdirSync(tempDir).length === 1);

  const endless = {
    language: 'typescript',
    code: `${RIGHT_ADD}for (;;);`,
    tests: ADD_TESTS,
  } as const;
  const run = sandbox.runTests(endless, AbortSignal.timeout(200));
  await expect(run).rejects.toMatchObject({ name: 'TimeoutError' });
  await eventually(() => readdirSync(tempDir).length === 0);

  await expectRuns();
  await sandbox.close();
  expect(readdirSync(tempDir)).toEqual([]);
});
