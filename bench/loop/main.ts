import { loadavg } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command } from 'commander';
import { UsageError } from '../../src/cli/failures';
import { CHARACTERS_A_TOKEN } from '../../src/domain/agent/transcript';
import { count, runCommand } from '../swe/command';
import { playOnPeer } from './peer';
import { median, sum, withServer, type LoopRig } from './rig';
import { longTask, SMALL_FIX, type Scenario } from './scripts';

interface LoopFlags {
  files: number;
  turns: number;
  tasks: number;
  peer?: string;
}

interface Request {
  /** From the reply before until this request. */
  wallMs: number;
  /** So far. These two are taken only at the ends of a window. */
  cpuMs?: number;
  storedBytes?: [number, number];
  characters: number;
  /** How many of them repeat the start of the request before. */
  repeated: number;
}

/** The first and last turn of those that make a figure. */
type Window = [from: number, to: number];

const WARM_UP_TURNS = 10;
const CROWD = { files: 200, turns: 6 };
const HELP = `
turn    One long task. Each turn is a command that changes one more file, timed from the model's
        reply to its next request. CPU is that of the server, Temporal and the sandbox together.
prefix  A two-line fix through triage and all five phases. A request is its tools and messages
        as JSON. A token is counted as ${CHARACTERS_A_TOKEN} characters, which errs high.
crowd   Many tasks of ${CROWD.turns} such turns on one worker. None gets its second reply until all have a checkout.

For --peer: python3 -m venv DIR && DIR/bin/pip install mini-swe-agent`;

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const row = (...cells: string[]): string => `| ${cells.join(' | ')} |`;
const within = <T>(all: T[], [from, to]: Window): T[] => all.slice(from + 1, to + 1);

/** A cache reaches as far as the first part that differs. */
function repeatedOf(parts: string[], before: string[]): number {
  const end = parts.findIndex((part, index) => part !== before[index]);
  return sum(parts.slice(0, end < 0 ? undefined : end).map(({ length }) => length));
}

async function record(rig: LoopRig, scenario: Scenario, marks: number[] = []): Promise<Request[]> {
  const requests: Request[] = [];
  let before: string[] = [];
  await rig.play(scenario, ({ tools, messages }, wallMs) => {
    const parts = [tools, ...messages].map((part) => JSON.stringify(part));
    const isMark = marks.includes(requests.length);
    requests.push({
      wallMs,
      ...(isMark && { cpuMs: rig.cpuMs(), storedBytes: rig.storedBytes() }),
      characters: sum(parts.map(({ length }) => length)),
      repeated: repeatedOf(parts, before),
    });
    before = parts;
  });
  return requests;
}

function prefixRow(name: string, all: Request[]): string {
  const requests = all.slice(1);
  const shares = requests.map(({ repeated, characters }) => repeated / characters);
  const whole = sum(requests.map((it) => it.repeated)) / sum(requests.map((it) => it.characters));
  const under = shares.filter((share) => share < 0.9).length;
  const rewritten = requests.filter(({ repeated }, at) => repeated < (all[at]?.characters ?? 0));
  const measured = `${percent(whole)} in all, least ${percent(Math.min(...shares))}, under 90% in ${under} of ${shares.length} requests, and ${rewritten.length} altered the one before`;
  return row(`Repeated prefix, ${name}`, measured, '90%');
}

async function turn({ files, turns, peer }: LoopFlags): Promise<string[]> {
  if (turns < 4 * WARM_UP_TURNS)
    throw new UsageError(`--turns takes at least ${4 * WARM_UP_TURNS}.`);
  const third = Math.floor(turns / 3);
  const windows: Window[] = [
    [WARM_UP_TURNS, third],
    [turns - third, turns],
  ];
  const scenario = longTask(files, turns);
  const other = peer ? await playOnPeer(resolve(peer, 'bin/python'), scenario) : undefined;
  const requests = await withServer((rig) => record(rig, scenario, windows.flat()));
  const wallsMs = requests.map(({ wallMs }) => wallMs);

  const rows = windows.flatMap((window) => {
    const [from, to] = window;
    const aTurn = (read: (request?: Request) => number | undefined): number =>
      ((read(requests[to]) ?? NaN) - (read(requests[from]) ?? NaN)) / (to - from);
    const [own, history] = [0, 1].map((at) =>
      (aTurn((it) => it?.storedBytes?.[at]) / 1024).toFixed(1),
    );
    const beside = other
      ? `; mini-swe-agent ${other.version}: ${median(within(other.wallsMs, window)).toFixed(0)} ms`
      : '';
    const time = `median ${median(within(wallsMs, window)).toFixed(0)} ms, CPU ${aTurn((it) => it?.cpuMs).toFixed(0)} ms`;
    return [
      row(`A turn from ${from + 1} to ${to}, on ${files} files`, time + beside, '150 ms'),
      row('Stored for it', `${own} KB, and ${history} KB in Temporal`, 'level'),
    ];
  });
  return [
    ...rows,
    row('The first turn, which makes the checkout', `${wallsMs[1]?.toFixed(0)} ms`, ''),
    row('The slowest other turn', `${Math.max(...within(wallsMs, [1, turns])).toFixed(0)} ms`, ''),
    prefixRow(`${turns} turns`, requests),
  ];
}

async function prefix(): Promise<string[]> {
  const requests = await withServer((rig) => record(rig, SMALL_FIX));
  const fresh = sum(requests.map(({ characters, repeated }) => characters - repeated));
  const tokens = `${Math.ceil(fresh / CHARACTERS_A_TOKEN)} in ${requests.length} requests`;
  return [
    // The first is triage, which is no part of the conversation.
    prefixRow('two-line fix', requests.slice(1)),
    row('Tokens beyond prefixes, two-line fix', tokens, '15000'),
  ];
}

function crowd({ tasks }: LoopFlags): Promise<string[]> {
  return withServer(async (rig) => {
    const waiting: (() => void)[] = [];
    const wallsMs: number[] = [];
    let rebuilt = 0;
    const startedAt = performance.now();
    await rig.play(
      longTask(CROWD.files, CROWD.turns),
      async ({ messages, results }, wallMs) => {
        const turn = messages.filter(({ role }) => role === 'assistant').length;
        rebuilt += results.filter((result) => result.includes('was rebuilt')).length;
        if (turn > 1) wallsMs.push(wallMs);
        if (turn !== 1) return;
        await new Promise<void>((go) => {
          if (waiting.push(go) >= tasks) for (const each of waiting) each();
        });
      },
      tasks,
    );
    const seconds = (performance.now() - startedAt) / 1000;
    const measured = `all completed in ${seconds.toFixed(1)} s; a turn took a median ${median(wallsMs).toFixed(0)} ms; ${rebuilt} checkouts were rebuilt; the server peaked at ${rig.peakMb().toFixed(0)} MB`;
    return [row(`${tasks} tasks at once`, measured, 'all complete')];
  });
}

const ROWS = { turn, prefix, crowd };

async function main(asked: (keyof typeof ROWS)[], flags: LoopFlags): Promise<void> {
  console.log(row(`Load ${loadavg()[0]?.toFixed(1)}`, 'Measured', 'Target'));
  console.log(row('---', '---', '---'));
  for (const measure of asked.length > 0 ? asked.map((name) => ROWS[name]) : Object.values(ROWS)) {
    console.log((await measure(flags)).join('\n'));
  }
}

runCommand(
  new Command('npm run bench:loop --')
    .description("Measures what the agent's loop costs, on the built server with a scripted model.")
    .addArgument(new Argument('[rows...]', 'all by default').choices(Object.keys(ROWS)))
    .option('--files <n>', "the long task's repository", count, 5000)
    .option('--turns <n>', "the long task's length", count, 300)
    .option('--tasks <n>', "the crowd's size", count, 50)
    .option('--peer <dir>', 'a virtual environment with mini-swe-agent 2, to time beside ours')
    .addHelpText('after', HELP)
    .action(main),
);
