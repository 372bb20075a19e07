import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { type Rig, startRig } from './rig';
import { SCENARIOS, type Scenario } from './scenarios';

const ITEMS = 32;
const WIDE = 16;
const TARGET = 8;

const print = (line: string): void => void process.stdout.write(`${line}\n`);
const row = (cells: (string | number)[]): void => print(`| ${cells.join(' | ')} |`);

async function compare(rig: Rig, scenario: Scenario): Promise<void> {
  await rig.time(await scenario.params(rig, 2), 2);
  const wide = await rig.time(await scenario.params(rig, ITEMS), WIDE);
  const inTurn = await rig.time(await scenario.params(rig, ITEMS), 1);
  // Rounded down, so that a miss never prints as the target.
  const ratio = Math.floor((10 * inTurn.seconds) / wide.seconds) / 10;
  row([
    scenario.name,
    `${inTurn.seconds.toFixed(1)} s`,
    `${wide.seconds.toFixed(1)} s`,
    `${ratio.toFixed(1)}x${ratio < TARGET ? ' (missed)' : ''}`,
    wide.peakModelCalls,
    `${Math.round((wide.busySeconds * 1000) / ITEMS)} ms`,
    `${Math.round((wide.busySeconds / wide.seconds / availableParallelism()) * 100)}%`,
  ]);
}

async function main(): Promise<void> {
  const { positionals } = parseArgs({ allowPositionals: true });
  const names = SCENARIOS.map(({ name }) => name);
  const unknown = positionals.find((name) => !names.includes(name));
  if (unknown) throw new Error(`No scenario is named ${unknown}. Choose from ${names.join(', ')}.`);
  const chosen = SCENARIOS.filter(
    ({ name }) => positionals.length === 0 || positionals.includes(name),
  );

  print(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
  print(`${ITEMS} items, a model that takes 1 s a call. The target is ${TARGET}x.\n`);
  const rig = await startRig();
  try {
    const columns = ['Scenario', 'In turn', `${WIDE} at once`, 'Sooner', 'Model calls at once'];
    const header = [...columns, 'CPU for an item', 'Machine busy'];
    row(header);
    row(header.map(() => '---'));
    for (const scenario of chosen) await compare(rig, scenario);
  } finally {
    await rig.close();
  }
}

main().catch((error: unknown) => {
  process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
});
