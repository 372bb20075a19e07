import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestRun } from '../../../src/domain/ports/sandbox';
import { createSandbox, DEFAULTS, type SandboxSettings } from '../../../src/sandbox';

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export const HEADER = `import test from 'node:test';
import assert from 'node:assert/strict';
import { add } from './implementation';
`;
export const ADD_TESTS = `${HEADER}test('adds', () => assert.equal(add(1, 2), 3));\n`;
export const RIGHT_ADD = 'export const add = (a, b) => a + b;\n';
export const WRONG_ADD = 'export const add = (a, b) => a - b;\n';

/** A sandbox with a temporary folder of its own, both removed after the file's tests. */
export function sandboxWith(settings: Partial<SandboxSettings> = {}) {
  const tempDir = mkdtempSync(join(tmpdir(), 'sandbox, test é-'));
  const searchPath = process.env.PATH ?? '';
  const all = { ...DEFAULTS, timeLimitMs: 30_000, tempDir, searchPath, ...settings };
  const sandbox = createSandbox(all, logger);
  afterAll(async () => {
    await sandbox.close();
    rmSync(tempDir, { recursive: true, force: true });
  });
  const runTs = (code: string, tests = ADD_TESTS) =>
    sandbox.runTests({ language: 'typescript', code, tests });
  return { sandbox, tempDir, runTs };
}

/** Each case as "name: status, assertions". */
export const summary = ({ cases }: TestRun) =>
  cases.map(({ name, status, assertions }) => `${name}: ${status}, ${assertions}`);

export const passes = ({ cases }: TestRun) => cases.filter(({ status }) => status === 'passed');

const works = (command: string, ...args: string[]) => spawnSync(command, args).status === 0;

/** Decided without the product, so that a broken sandbox fails its tests and does not skip them. */
export function describeWithPython(name: string, body: () => void) {
  const isolated = works('bwrap', '--unshare-all', '--ro-bind', '/', '/', 'true');
  if (isolated && works('python3', '-c', 'import pytest')) return describe(name, body);
  const need = `"${name}": it needs bubblewrap, and python3 with pytest.`;
  if (process.env.CI === 'true') throw new Error(`CI cannot skip ${need}`);
  process.stderr.write(`Skipping ${need}\n`);
  describe.skip(name, body);
}
