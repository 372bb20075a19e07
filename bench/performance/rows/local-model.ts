import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ModelRequest } from '../../../src/domain/ports/model';
import type {
  FromChild,
  LoadOptions,
  LocalReply,
  ToChild,
} from '../../../src/model/local/messages';
import { atMost, now, type Row, seconds, sum, timed, times } from '../findings';
import type { Rig } from '../rig';
import { built } from '../built';

const { InferenceProcess } = built<typeof import('../../../src/model/local/inference-process')>(
  'model/local/inference-process',
);
const { loadConfig } = built<typeof import('../../../src/config')>('config/index');
const { createModel } = built<typeof import('../../../src/model')>('model/index');

const REQUEST = 'Write a TypeScript function double(n) that returns twice n. double(4) is 8.';
// Enough for a whole task on a slow machine.
const RUN_SECONDS = 600;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

interface Call {
  request: ModelRequest;
  reply: LocalReply;
  ms: number;
}

interface Recording {
  wallMs: number;
  exitCode: unknown;
  options: LoadOptions;
  calls: Call[];
  /** Includes a call that the time budget cut short. */
  busyMs: number;
  /** The stretches in which the model neither loaded nor wrote, each named by what ended it. */
  pauses: { before: string; ms: number }[];
}

type Note = (ToChild | FromChild) & { at: number };

/** The download and the conversion happen once, and are no part of a run. */
async function fetchModel(): Promise<void> {
  const model = createModel(loadConfig().model, SILENT);
  await model.prepare().finally(() => model.close());
}

function pausesIn(notes: Note[], started: number, ended: number): Recording['pauses'] {
  const pauses = notes.flatMap((note, index) => {
    if (note.type !== 'load' && note.type !== 'generate') return [];
    const before = note.type === 'load' ? 'the load' : note.request.step;
    return [{ before, ms: note.at - (notes[index - 1]?.at ?? started) }];
  });
  const lastReply = notes.findLast(({ type }) => type === 'reply');
  return [...pauses, { before: 'the exit', ms: ended - (lastReply?.at ?? started) }];
}

async function recordRun(rig: Rig): Promise<Recording> {
  const dataDir = rig.folder();
  const file = join(dataDir, 'calls.jsonl');
  const args = ['run', REQUEST, '--out', join(dataDir, 'out'), '--max-seconds', `${RUN_SECONDS}`];
  const started = now();
  const run = spawn(process.execPath, [require.resolve('#dist/src/cli/main.js'), ...args], {
    env: {
      ...process.env,
      ...{ SPARC_DATA_DIR: dataDir, SPARC_URL: '', BENCH_MODEL_CALLS: file },
      ...{ SPARC_TEMPORAL_PORT: '0', SPARC_TEMPORAL_UI_PORT: '0' },
      NODE_OPTIONS: `--require ${JSON.stringify(require.resolve('../record-model-calls.js'))}`,
    },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  rig.atEndOfRow(() => run.kill());
  const [said, [exitCode]] = await Promise.all([text(run.stderr), once(run, 'exit')]);
  const wallMs = now() - started;

  const notes = (existsSync(file) ? readFileSync(file, 'utf8') : '')
    .split('\n')
    .flatMap((line) => (line ? [JSON.parse(line) as Note] : []));
  const calls: Call[] = [];
  let busyMs = 0;
  for (const [index, order] of notes.entries()) {
    const end = notes[index + 1];
    if (order.type !== 'generate' || !end) continue;
    const ms = end.at - order.at;
    busyMs += ms;
    if (end.type === 'reply') calls.push({ request: order.request, reply: end.reply, ms });
  }
  const options = notes.find((note) => note.type === 'load')?.options;
  const pauses = pausesIn(notes, started, started + wallMs);
  if (options && calls.length > 0) return { wallMs, exitCode, options, calls, busyMs, pauses };
  throw new Error(`sparc run called no local model. Check SPARC_MODEL.\n${said.slice(-1000)}`);
}

export const localModelRow: Row = async function* (rig) {
  await fetchModel();
  const { wallMs, exitCode, options, calls, busyMs, pauses } = await recordRun(rig);
  const tokens = (kind: 'inputTokens' | 'reusedTokens' | 'outputTokens'): number =>
    sum(calls.map(({ reply }) => reply[kind]));
  yield {
    measure: `sparc run from nothing running, with ${options.modelPath.split('/').at(-1)}`,
    figure: `${seconds(wallMs)}, exit code ${String(exitCode)}; ${seconds(busyMs)} in ${calls.length} calls, with ${tokens('inputTokens')} prompt tokens and ${tokens('outputTokens')} new ones`,
  };
  yield {
    measure: 'The model is idle before',
    figure: pauses.map(({ before, ms }) => `${before} ${seconds(ms)}`).join(', '),
  };

  // Within the run the model shared the processor, so its own time comes from the same calls alone.
  const model = new InferenceProcess({ ...options, scratchDir: rig.folder() }, SILENT);
  rig.atEndOfRow(() => model.stop());
  const loadMs = await timed(() => model.load());
  const same: { inRun: number; alone: number }[] = [];
  for (const { request, reply, ms } of calls) {
    const started = now();
    const again = await model.generate(request, {});
    const isSame = again.text === reply.text && again.reusedTokens === reply.reusedTokens;
    if (isSame) same.push({ inRun: ms, alone: now() - started });
  }
  if (same.length === 0) throw new Error('No replayed call gave the same tokens.');
  const share = sum(same.map(({ alone }) => alone)) / sum(same.map(({ inRun }) => inRun));
  const ownMs = loadMs + busyMs * share;
  yield {
    measure: "Beside the model's own time",
    figure: `${seconds(ownMs)} (${seconds(loadMs)} to load; ${same.length} calls replayed alone took ${times(share)} their time in the run), ${times(wallMs / ownMs)}`,
    target: atMost(1.2, wallMs / ownMs),
  };

  const { request } = calls[Math.floor(calls.length / 2)]!;
  const unseen = { ...request, system: `Unseen. ${request.system}`, maxTokens: 1 };
  const started = now();
  const cold = await model.generate(unseen, {});
  const msAToken = (now() - started) / (cold.inputTokens - cold.reusedTokens);
  yield {
    measure: 'Reusing the prompt prefix',
    figure: `spared ${tokens('reusedTokens')} of ${tokens('inputTokens')} prompt tokens, about ${seconds(tokens('reusedTokens') * msAToken)} at the ${(1000 / msAToken).toFixed(0)} a second of an unseen prompt`,
  };
};
