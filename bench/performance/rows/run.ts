import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CHUNK_REQUEST } from '../../../test/support/scripted-model';
import { atMost, median, type Row, seconds, times } from '../findings';
import type { Rig } from '../rig';

const ROUNDS = 3;

interface RunTimes {
  /** From the spawn to the first model call. */
  startMs: number;
  /** From the last model call to the exit. */
  endMs: number;
}

/** One whole task, on an empty data folder. */
async function timeRun(rig: Rig, program: string): Promise<RunTimes> {
  const model = await rig.model();
  const folder = rig.folder();
  const { PATH, HOME, XDG_CACHE_HOME, SPARC_CACHE_DIR, SPARC_TEMPORAL_CLI } = process.env;
  const earlier = model.calls.length;
  const started = performance.now();
  const run = spawn(process.execPath, [program, 'run', CHUNK_REQUEST], {
    cwd: folder,
    env: {
      ...{ PATH, HOME, XDG_CACHE_HOME, SPARC_CACHE_DIR, SPARC_TEMPORAL_CLI },
      ...{ SPARC_DATA_DIR: folder, SPARC_TEMPORAL_PORT: '0', SPARC_TEMPORAL_UI_PORT: '0' },
      ...model.env,
    },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  rig.atEndOfRow(() => run.kill());
  const [said, [exitCode]] = await Promise.all([text(run.stderr), once(run, 'exit')]);
  const ended = performance.now();
  const [first, last] = [model.calls[earlier], model.calls.at(-1)];
  if (exitCode !== 0 || !first || !last)
    throw new Error(`${program} failed:\n${said.slice(-1000)}`);
  return { startMs: first.arrivedAt - started, endMs: ended - last.arrivedAt };
}

export const runRow: Row = async function* (rig) {
  const own = require.resolve('#dist/src/cli/main.js');
  const peer = rig.options.peer && join(rig.options.peer, 'dist/src/cli/main.js');
  if (peer && !existsSync(peer)) throw new Error(`--peer takes a built clone. ${peer} is missing.`);

  // It brings the compile cache up to date.
  const first = await timeRun(rig, own);
  const ours: RunTimes[] = [];
  const theirs: RunTimes[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    if (peer) theirs.push(await timeRun(rig, peer));
    ours.push(await timeRun(rig, own));
  }

  function compare(part: keyof RunTimes): { figure: string; ratio?: number } {
    const [ourMs, theirMs] = [ours, theirs].map((runs) => runs.map((run) => run[part]));
    const words = (all: number[] = []): string =>
      `${seconds(median(all))} (${seconds(Math.min(...all))} to ${seconds(Math.max(...all))})`;
    if (!peer) return { figure: words(ourMs) };
    const ratio = median(ourMs!) / median(theirMs!);
    return { figure: `${words(ourMs)} beside ${words(theirMs)}, ${times(ratio)}`, ratio };
  }
  const { figure, ratio } = compare('startMs');
  yield {
    measure: 'sparc run from nothing running, to its first model call',
    figure: `${figure}; the run that warmed up took ${seconds(first.startMs)}`,
    target: ratio === undefined ? undefined : atMost(0.5, ratio),
  };
  yield { measure: 'From its last model call to its exit', figure: compare('endMs').figure };
};
