import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Program, Sandbox } from '../../src/domain/ports/sandbox';

/** A program that asks for chance or the clock may end differently each time. */
const MAY_VARY = /random|uuid|\bDate\b|\btime\b|\bnow\b/i;

/**
 * Most tasks of the tests write the same few programs. Each distinct one runs once in the real
 * sandbox, and later tasks of this Jest run, in any file, get that result. Faults and limits that
 * were hit are never kept.
 */
export function shareRuns(sandbox: Sandbox, settings: object = {}): Sandbox {
  const folder = process.env.SPARC_TEST_RUNS!;
  const inFlight = new Map<string, Promise<unknown>>();

  async function once<T>(job: unknown[], run: () => Promise<T>, keeps: (result: T) => unknown) {
    const text = JSON.stringify([job, settings]);
    if (MAY_VARY.test(text)) return run();
    const file = join(folder, createHash('sha256').update(text).digest('hex'));
    if (inFlight.has(file)) await inFlight.get(file);
    if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8')) as T;

    const running = run().then((result) => {
      if (!keeps(result)) return result;
      const draft = join(folder, randomUUID());
      writeFileSync(draft, JSON.stringify(result));
      renameSync(draft, file);
      return result;
    });
    inFlight.set(file, Promise.allSettled([running]));
    return running;
  }

  const { runTests, measureCoverage, measureMutation } = sandbox;
  const keyOf = (program: Program) => Object.entries(program).sort();
  sandbox.runTests = (program, signal) =>
    once(
      ['tests', keyOf(program)],
      () => runTests.call(sandbox, program, signal),
      ({ outcome }) => outcome === 'finished',
    );
  sandbox.measureCoverage = (program, signal) =>
    once(
      ['coverage', keyOf(program)],
      () => measureCoverage.call(sandbox, program, signal),
      Boolean,
    );
  sandbox.measureMutation = (program, time, signal) =>
    once(
      ['mutation', keyOf(program), time],
      () => measureMutation.call(sandbox, program, time, signal),
      Boolean,
    );
  return sandbox;
}
