import { mkdirSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { onStopSignal } from '../../src/app/stop-signal';
import type { Finding, Row } from './findings';
import { Rig } from './rig';
import { actionsRow } from './rows/actions';
import { artifactRow } from './rows/artifact';
import { getRow } from './rows/get';
import { killRow } from './rows/kill';
import { localModelRow } from './rows/local-model';
import { memoryRow } from './rows/memory';
import { runRow } from './rows/run';
import { scaleRow } from './rows/scale';
import { startRow } from './rows/start';
import { streamsRow } from './rows/streams';
import { taskRow } from './rows/task';
import { throughputRow } from './rows/throughput';

const ROWS: Record<string, Row> = {
  start: startRow,
  run: runRow,
  task: taskRow,
  throughput: throughputRow,
  actions: actionsRow,
  get: getRow,
  streams: streamsRow,
  artifact: artifactRow,
  scale: scaleRow,
  kill: killRow,
  memory: memoryRow,
};

const print = (line: string): void => void process.stdout.write(`${line}\n`);

function show({ measure, figure, target }: Finding): void {
  const verdict = target && ` [${target.met ? 'met' : 'MISSED'}: ${target.text}]`;
  print(`- ${measure}: ${figure}${verdict ?? ''}`);
}

function choose(names: string[], localModel: boolean): [string, Row][] {
  const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown !== undefined) {
    throw new Error(`No row is named ${unknown}. Choose from ${Object.keys(ROWS).join(', ')}.`);
  }
  const chosen = names.length === 0 && !localModel ? Object.keys(ROWS) : names;
  const rows = chosen.map((name): [string, Row] => [name, ROWS[name]!]);
  return localModel ? [['local model', localModelRow], ...rows] : rows;
}

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: {
      'local-model': { type: 'boolean' },
      'memory-tasks': { type: 'string', default: '10000' },
      postgres: { type: 'boolean', default: false },
      peer: { type: 'string' },
      profile: { type: 'string' },
    },
  });
  const rows = choose(positionals, values['local-model'] === true);
  if (process.platform !== 'linux')
    throw new Error('The benchmark reads /proc, so it needs Linux.');
  const memoryTasks = Number(values['memory-tasks']);
  if (!(memoryTasks > 0 && memoryTasks % 200 === 0)) {
    throw new Error('--memory-tasks takes a multiple of 200.');
  }
  const profiles = values.profile && resolve(values.profile);
  if (profiles) mkdirSync(profiles, { recursive: true });

  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  print(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, Node ${process.version}, ${values.postgres ? 'PostgreSQL' : 'SQLite'}`,
  );
  const peer = values.peer && resolve(values.peer);
  const rig = new Rig({ profiles, memoryTasks, postgres: values.postgres, peer });
  let isInterrupted = false;
  onStopSignal(() => {
    isInterrupted = true;
    void rig.close().finally(() => process.exit(130));
  });
  for (const [name, row] of rows) {
    if (isInterrupted) return;
    const started = performance.now();
    print(`\n${name}`);
    try {
      for await (const finding of row(rig)) show(finding);
    } catch (error) {
      if (isInterrupted) return;
      print(`- FAILED: ${error instanceof Error ? error.message : String(error)}`);
      process.exitCode = 1;
    }
    await rig.endRow();
    print(`  (ran for ${Math.round((performance.now() - started) / 1000)} s)`);
  }
  await rig.close();
}

main().catch((error: unknown) => {
  process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 2;
});
