import { basename, join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { messageOf, UsageError } from '../../src/cli/failures';
import { safeLine, safeText } from '../../src/cli/output/safe-text';
import { ConfigError, loadConfig, loadSandboxConfig } from '../../src/config';
import { createLogger } from '../../src/app/logging';
import { createModel } from '../../src/model';
import { loadReaders } from '../../src/model/reading';
import { createSandbox } from '../../src/sandbox';
import { onStopSignal } from '../../src/app/stop-signal';
import { comparison } from './comparison';
import { runExperiment, type Experiment, type RunOptions } from './experiment';
import { checkTask, describeChecks, misgradings } from './grader-check';
import { replay } from './replay';
import { report } from './report';
import type { Result } from './results';
import type { EvalTask } from './task';
import { readTasks, selectTasks, type Selection } from './task-file';

type Flags = Selection & Partial<Pick<RunOptions, 'out' | 'cache' | 'stopAfter'>>;

const quiet = createLogger({ logLevel: 'error', secrets: [] });

function count(text: string): number {
  if (/^\s*[1-9]\d*\s*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It takes a whole number from 1.');
}

function showResult({ task, arm, completed, right }: Result): void {
  const outcome = `${completed ? 'completed' : 'failed'}, ${right ? 'right' : 'wrong'}`;
  console.error(safeLine(`${task}, ${arm}: ${outcome}`));
}

async function run(experiment: Experiment, tasks: EvalTask[], flags: Flags): Promise<number> {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  const name = basename(experiment.dataFiles.at(-1) ?? '', '.jsonl');
  const out = flags.out ?? join('out', 'eval', name);
  console.error(safeLine(`Results go to ${join(out, 'results.jsonl')}`));
  const options = { ...flags, out, signal: stop.signal, onResult: showResult };
  const results = await runExperiment(loadConfig(), experiment, tasks, options);
  const ids = tasks.map(({ id }) => id);
  console.log(report(results, experiment.arms, ids));
  return stop.signal.aborted ? 130 : 0;
}

async function check(tasks: EvalTask[]): Promise<number> {
  const sandbox = createSandbox(loadSandboxConfig(), quiet);
  try {
    const checks = await Promise.all(tasks.map((task) => checkTask(sandbox, task)));
    console.log(describeChecks(checks).map(safeLine).join('\n'));
    return checks.flatMap(misgradings).length > 0 ? 1 : 0;
  } finally {
    await sandbox.close();
  }
}

const program = new Command('npm run eval --')
  .description('Measures durable-sparc against simpler methods, by hidden tests.')
  .hook('preAction', loadReaders)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2));

const selecting = (command: Command): Command =>
  command
    .argument('<tasks>', 'a JSONL file of tasks')
    .option('--tasks <ids>', 'only these, as in 0,2,10')
    .option('--every <n>', 'only every nth task', count)
    .option('--limit <n>', 'only the first n of those', count);

const resumable = (command: Command): Command =>
  selecting(command)
    .option('--out <dir>', "the run's folder (default: out/eval/ and the file's name)")
    .option('--stop-after <seconds>', 'begin no further task after this long', count);

resumable(program.command('compare', { isDefault: true }))
  .description('one prompt, a prompt with retries, and durable-sparc, on SPARC_MODEL')
  .option('--cache <dir>', "keep the model's replies here and reuse them, for tuning")
  .action(async (file: string, flags: Flags) => {
    const tasks = selectTasks(readTasks(file), flags);
    const model = createModel(loadConfig().model, quiet);
    process.exitCode = await run(comparison(model, file), tasks, flags);
  });

resumable(program.command('replay'))
  .description('recorded Python tests and programs, by the gates and by "all green"')
  .argument('<answers>', 'a JSONL file of recorded answers')
  .action(async (file: string, answers: string, flags: Flags) => {
    const tasks = selectTasks(readTasks(file), flags);
    process.exitCode = await run(replay(file, answers, tasks), tasks, flags);
  });

selecting(program.command('check'))
  .description("the grader and the reading of examples, on the file's own solutions")
  .action(async (file: string, flags: Flags) => {
    process.exitCode = await check(selectTasks(readTasks(file), flags));
  });

program
  .parseAsync()
  .catch((error: unknown) => {
    console.error(safeText(messageOf(error)));
    process.exitCode = error instanceof UsageError || error instanceof ConfigError ? 2 : 1;
  })
  // After an interruption, a call to the closed server may still be waiting to try again.
  .finally(() => process.stdout.write('', () => process.exit()));
