import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTestRunner } from '../../src/app/test-runner';
import { verifyDelivery } from '../../src/cli/verify/verify-delivery';
import { fenced, type Reply, type Script } from '../support/scripted-model';
import {
  artifactText,
  evidenceOf,
  messageOf,
  type Sending,
  type ShownTask,
  type SparcServer,
  type SparcServerOptions,
  startSparcServer,
  textOfParts,
} from '../support/sparc-server';

// A function this small has few mutants, which keeps each task quick.
export const REQUEST = 'Write a function double(n) that gives twice a number.';
export const WITH_EXAMPLE = `${REQUEST} double(10) is 20.`;

export const HEADER = `import { test } from 'node:test';
import assert from 'node:assert/strict';
import { double } from './implementation';
`;

/** One test for each pair of argument and expected value, named "doubles ARGUMENT". */
export const testsOf = (...pairs: [number, number][]) =>
  HEADER +
  pairs
    .map(([n, want]) => `test('doubles ${n}', () => assert.equal(double(${n}), ${want}));\n`)
    .join('');

export const codeOf = (body: string) =>
  `export function double(n: number): number {\n  ${body}\n}\n`;

export const TESTS = testsOf([0, 0], [1, 2], [2, 4], [3, 6]);
export const RIGHT = codeOf('return n + n;');
export const TIDY = codeOf('return n * 2;');
/** Passes for 0 and 2. */
export const SQUARE = codeOf('return n * n;');
/** Passes for 0 alone. */
export const SAME = codeOf('return n;');

/** Fences each file. The steps left out write TESTS and RIGHT, and change nothing after that. */
export function writing(files: Record<string, Reply | Reply[]> = {}, language = 'ts'): Script {
  const echo = ({ prompt }: { prompt: string }) => prompt.match(/^```\w+\n[^]*?^```$/gm)!.at(-1)!;
  const fence = (file: Reply) => (typeof file === 'string' ? fenced(file, language) : file);
  const replies = Object.entries({ red: TESTS, green: RIGHT, ...files }).map(([step, reply]) => [
    step,
    [reply].flat().map(fence),
  ]);
  return { repair: echo, refactor: echo, ...Object.fromEntries(replies) };
}

export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export const outcomeOf = (task: ShownTask) => `${task.status.state}, ${evidenceOf(task).verdict}`;

export const stepsOf = (task: ShownTask) => evidenceOf(task).runs.map(({ step }) => step);

export function expectPassed(task: ShownTask, code = RIGHT, verdict = 'passed') {
  expect(messageOf(task)).toMatch(new RegExp(`^Verdict: ${verdict}\\. `));
  expect(outcomeOf(task)).toBe(`completed, ${verdict}`);
  expect(artifactText(task, evidenceOf(task).code!.file)).toBe(code);
}

export function expectFailed(task: ShownTask, cause: RegExp) {
  expect(messageOf(task)).toMatch(/^Task processing failed: [^\n]+$/);
  expect(messageOf(task)).toMatch(cause);
  expect(outcomeOf(task)).toBe('failed, failed');
}

/** A server for the file's tests, and a way to run refinement alone on it. */
export function useSparcServer(options?: SparcServerOptions) {
  const server = {} as SparcServer;
  beforeAll(async () => void Object.assign(server, await startSparcServer(options)));
  afterAll(() => server.close?.());
  const refine = (files?: Parameters<typeof writing>[0], sending: Sending = {}) =>
    server.run({
      text: REQUEST,
      script: writing(files),
      ...sending,
      options: { sparcPhase: 'refinement', candidates: 3, repairRounds: 2, ...sending.options },
    });
  return { server, refine };
}

/** What `sparc verify` objects to in a task's files, with those in `swap` forged, hashes and all. */
export function useVerify() {
  const runner = createTestRunner();
  const scratch = mkdtempSync(join(tmpdir(), 'sparc-verify-'));
  afterAll(() => (rmSync(scratch, { recursive: true }), runner.sandbox.close()));
  return async (task: ShownTask, swap: Record<string, string> = {}) => {
    const folder = mkdtempSync(join(scratch, 'out-'));
    let evidence = JSON.stringify(evidenceOf(task));
    for (const artifact of task.artifacts) {
      const [text, other] = [textOfParts(artifact), swap[artifact.name]];
      if (other) evidence = evidence.replaceAll(sha256(text), sha256(other));
      writeFileSync(join(folder, artifact.name), other ?? text);
    }
    writeFileSync(join(folder, 'evidence.json'), evidence);
    const { checks } = await verifyDelivery(folder, runner);
    return checks.filter(({ result }) => result === 'wrong').map(({ text }) => text);
  };
}
