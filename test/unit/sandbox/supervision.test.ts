import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Program } from '../../../src/domain/ports/sandbox';
import { ADD_TESTS, describeWithPython, RIGHT_ADD, sandboxWith, summary } from './fixtures';

const typescript = (code: string): Program => ({
  language: 'typescript',
  code,
  tests: `import './implementation';`,
});
const BUSY = typescript('for (;;);');
const IDLE = typescript('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);');

function processes() {
  return execFileSync('ps', ['-axww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, state, ...args]) => ({ pid: +pid, parent: +parent, state, args }))
    .filter(({ state }) => !state.startsWith('Z'));
}

function descendants(pid: number, all = processes()): ReturnType<typeof processes> {
  return all.filter(({ parent }) => parent === pid).flatMap((p) => [p, ...descendants(p.pid, all)]);
}

async function until(condition: () => boolean) {
  while (!condition()) await delay(50);
}

/** Waits until the runtime itself is up, and gives the ids of everything in the sandbox. */
async function sandboxProcesses(owner: number) {
  const isRuntime = ({ args }) =>
    /deno$|python[\d.]*$/.test(args[0]) && /main\.\w+$/.test(args.at(-1));
  await until(() => descendants(owner).some(isRuntime));
  await delay(300);
  return descendants(owner)
    .filter(({ args }) => args[0] !== 'ps')
    .map(({ pid }) => pid);
}

const allGone = (pids: number[]) => !processes().some(({ pid }) => pids.includes(pid));

async function outlivesNoWorker(program: Program, tempDir: string) {
  const script = `const { createSandbox, DEFAULTS } = require(process.argv[1]);
    const [settings, program] = JSON.parse(process.argv[2]);
    createSandbox({ ...DEFAULTS, ...settings }, console).runTests(program);`;
  const settings = { tempDir, timeLimitMs: 120_000, searchPath: process.env.PATH };
  const built = require.resolve('#dist/src/sandbox/index.js');
  const worker = spawn(process.execPath, [
    '-e',
    script,
    built,
    JSON.stringify([settings, program]),
  ]);
  const pids = await sandboxProcesses(worker.pid).finally(() => worker.kill('SIGKILL'));
  expect(pids.length).toBeGreaterThan(1);
  await until(() => allGone(pids));
}

describe('a killed worker', () => {
  const { tempDir } = sandboxWith();
  it('leaves no busy child', () => outlivesNoWorker(BUSY, tempDir));
  it('leaves no idle child', () => outlivesNoWorker(IDLE, tempDir));
  describeWithPython('running Python', () => {
    const tests = 'import time\ntime.sleep(100)';
    it('leaves no child', () => outlivesNoWorker({ language: 'python', code: '', tests }, tempDir));
  });
});

describe('an abort', () => {
  const { sandbox, tempDir, runTs } = sandboxWith({ concurrency: 1, timeLimitMs: 120_000 });

  it('ends a run and one that waits its turn, leaves nothing, and frees the slot', async () => {
    const [running, waiting] = [new AbortController(), new AbortController()];
    const first = sandbox.runTests(IDLE, running.signal);
    const second = sandbox.runTests(IDLE, waiting.signal);
    const pids = await sandboxProcesses(process.pid);
    expect(readdirSync(tempDir)).toHaveLength(1);
    waiting.abort(new Error('second'));
    await expect(second).rejects.toThrow('second');
    running.abort(new Error('first'));
    await expect(first).rejects.toThrow('first');
    await until(() => allGone(pids));
    expect(summary(await runTs(RIGHT_ADD))).toEqual(['adds: passed, 1']);
    expect(readdirSync(tempDir)).toEqual([]);
  });

  it('is not mistaken for the end of the time for mutants', async () => {
    const program: Program = { language: 'typescript', code: RIGHT_ADD, tests: ADD_TESTS };
    const measuring = sandbox.measureMutation(program, { maxSeconds: 5 }, AbortSignal.abort('no'));
    await expect(measuring).rejects.toBe('no');
  });
});

describe('closing', () => {
  const { sandbox, tempDir } = sandboxWith({ timeLimitMs: 120_000 });

  it('ends the runs and removes stale folders, but not those of a live worker', async () => {
    const [stale, live, other] = ['sparc-run-old', 'sparc-run-new', 'other'].map((n) =>
      join(tempDir, n),
    );
    for (const folder of [stale, live, other]) mkdirSync(folder);
    for (const folder of [stale, other]) utimesSync(folder, 0, 0);
    const ended = expect(sandbox.runTests(IDLE)).rejects.toThrow('shutting down');
    await until(() => !existsSync(stale));
    await sandbox.close();
    await ended;
    expect(readdirSync(tempDir).sort()).toEqual(['other', 'sparc-run-new']);
  });
});

describe('a machine without bubblewrap', () => {
  const { sandbox } = sandboxWith({ searchPath: '' });

  it('refuses Python, names the cure, and still runs TypeScript', async () => {
    const cure = expect.stringMatching(/install bubblewrap|Linux container/);
    const run = sandbox.runTests({ language: 'python', code: '', tests: '' });
    await expect(run).rejects.toMatchObject({ name: 'PermanentError', message: cure });
    expect(await sandbox.health()).toEqual({
      deno: { ok: true, detail: expect.stringMatching(/^deno \d/) },
      python: { ok: false, detail: cure },
    });
  });
});
