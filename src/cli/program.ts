import { Command, Option } from 'commander';
import { PHASES } from '../domain/sparc/phases';
import { VERSION } from '../app/version';
import { check, checkOptions, CHECK_HELP } from './check/command';
import type { CheckFlags } from './check/run-check';
import { STATES } from './client/wire';
import { doctor } from './commands/doctor';
import type { InitFlags } from './commands/init-choice';
import { log, show, tasks, watch, type TasksFlags } from './commands/inspect';
import { run, type MessageFlags, type RunFlags } from './commands/run';
import { serve } from './commands/serve';
import { stdio } from './commands/stdio';
import { cancel, reply, retry, type RetryFlags } from './commands/steer';
import type { OutcomeFlags } from './commands/task-outcome';
import { verify, type VerifyFlags } from './commands/verify';
import type { ServerFlags } from './connection';
import { EXIT, UsageError } from './failures';
import { settleInterruptedApply } from './files/interrupted-apply';
import type { Invocation } from './invocation';
import { safeText } from './output/safe-text';
import {
  applyOptions,
  budgetOptions,
  engineOption,
  oneOf,
  pathFrom,
  repeated,
  repoOptions,
  taskOptions,
  testOptions,
  trimmed,
  wholeNumber,
} from './task-flags';

const EXIT_CODES = `
Exit codes: 0 completed; 1 failed, canceled or rejected; 2 usage; 3 waiting for input; 130 interrupted.`;

const EXAMPLES = `
Examples:
  $ sparc check --base main
  $ sparc run "Write a function slugify(title) that makes a URL slug" --out out
  $ sparc run --file request.md --attach slugify.test.ts --out out
  $ sparc verify out
  $ sparc run "Pagination drops the last row" --repo . --apply
  $ sparc run --issue https://github.com/acme/shop/issues/12 --pr
  $ sparc run "A command that counts the words in a file" --new --out words`;

type Parser = (text: string) => string;

const json = (what: string): Option => new Option('--json', `print ${what} as JSON`);
const out = (path: Parser): Option =>
  new Option('-o, --out <dir>', 'write the artifacts to this folder').argParser(path);

function withOptions(command: Command, options: Option[]): Command {
  return options.reduce((it, option) => it.addOption(option), command);
}

function withServerFlags(command: Command): Command {
  return command
    .optionsGroup('Server:')
    .option('--url <url>', "the agent; default: SPARC_URL, else this data folder's", trimmed)
    .option('--key <key>', 'API key or token; default: SPARC_API_KEY', (key) => key.trim());
}

function withMessageFlags(command: Command, path: Parser): Command {
  return command
    .option('-f, --file <path>', 'read the text from a file', path)
    .option(
      '-a, --attach <path>',
      'send a file, such as your own tests (repeatable)',
      repeated(path),
    )
    .addOption(out(path))
    .addOption(json('the final task'));
}

async function runRequestOrIssue(
  invocation: Invocation,
  words: string[],
  flags: RunFlags,
): Promise<number> {
  const { issue, pr, branch } = flags;
  if (pr && issue === undefined) throw new UsageError('--pr needs --issue.');
  if (branch !== undefined && !pr) throw new UsageError('--branch needs --pr.');
  if (issue === undefined) return run(invocation, words, flags);
  const { runIssue } = await import('./commands/run-issue.js');
  return runIssue(invocation, words, { ...flags, issue });
}

/** Runs the command that `args` names and gives its exit code. Commander's own exits are thrown. */
export async function runProgram(invocation: Invocation, args: string[]): Promise<number> {
  let code: number = EXIT.ok;
  const finish = async (work: Promise<number>): Promise<void> => void (code = await work);
  const { terminal } = invocation;
  const path = pathFrom(invocation.config.typedIn);
  const program = new Command('sparc')
    .description('A coding agent that survives crashes and proves its tests failed, then passed.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({
      writeOut: (text) => terminal.result(text.trimEnd()),
      writeErr: (text) => terminal.progress(safeText(text).trimEnd()),
    })
    .addHelpText('after', EXAMPLES)
    .hook('preAction', (_program, command) => {
      // A check changes no file, even to finish what another command began.
      if (command.name() === 'check') return;
      const { typedIn = '.', dataDir } = invocation.config;
      const { repo = '.' } = command.opts<{ repo?: string }>();
      settleInterruptedApply([typedIn, repo], dataDir, terminal);
    });
  const onTask = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<id>', 'the task', trimmed);

  const picksUp = (name: string, description: string): Command =>
    withOptions(onTask(name, description), applyOptions(path));

  const runCommand = withMessageFlags(program.command('run'), path)
    .description('turn a request into tested code')
    .argument('[request...]', 'what to build, or - to read it from standard input')
    .option('--context <id>', "build on this context's latest code", trimmed)
    .option(
      '--reference <id>',
      'an earlier task that the request refers to (repeatable)',
      repeated(trimmed),
    )
    .optionsGroup('Task options:')
    .addHelpText('after', EXIT_CODES)
    .action((words: string[], flags: RunFlags) =>
      finish(runRequestOrIssue(invocation, words, flags)),
    );
  withOptions(runCommand, taskOptions());
  withOptions(runCommand.optionsGroup('Repository:'), repoOptions(path));
  withOptions(runCommand.optionsGroup('GitHub, Gitea or Forgejo:'), [
    new Option('--issue <url>', 'take this issue as the request, and its repository as the base')
      .argParser(trimmed)
      .conflicts(['quick', 'new', 'context']),
    new Option('--pr', 'open a pull request if the task completes').conflicts(['repo', 'apply']),
    new Option('--branch <name>', 'the new branch; default: sparc/issue-N').argParser(trimmed),
  ]);

  withOptions(program.command('check'), checkOptions(path))
    .description("prove or refute anyone's patch by running its tests, with no model")
    .argument('[request...]', 'what the patch is meant to do')
    .addHelpText('after', CHECK_HELP)
    .action((words: string[], flags: CheckFlags) => finish(check(invocation, words, flags)));

  program
    .command('serve')
    .description('serve the agent over A2A; settings come from the environment')
    .action(() => finish(serve(invocation)));

  const others = [
    program
      .command('tasks')
      .description('list tasks, latest first')
      .option('--status <state>', `only this state: ${STATES.join(', ')}`, oneOf(STATES))
      .option('--context <id>', 'only this context', trimmed)
      .option('-n, --limit <n>', 'most tasks to list', wholeNumber(1), 20)
      .addOption(json('the tasks'))
      .action((flags: TasksFlags) => finish(tasks(invocation, flags))),
    picksUp('show', 'show a task as it stands')
      .addOption(out(path))
      .addOption(json('the task'))
      .action((id: string, flags: OutcomeFlags) => finish(show(invocation, id, flags))),
    picksUp('watch', 'follow a task until it ends or asks for input')
      .addOption(out(path))
      .addOption(json('the final task'))
      .action((id: string, flags: OutcomeFlags) => finish(watch(invocation, id, flags))),
    onTask('log', 'print all that a task and its model have said, with every tool call')
      .addOption(json('the entries'))
      .action((id: string, flags: ServerFlags) => finish(log(invocation, id, flags))),
    onTask('cancel', 'cancel a task')
      .addOption(json('the task'))
      .action((id: string, flags: ServerFlags) => finish(cancel(invocation, id, flags))),
    withMessageFlags(picksUp('reply', 'answer or guide a task, and follow it'), path)
      .argument('[text...]', '"approve", guidance, or - to read it from standard input')
      .action((id: string, words: string[], flags: MessageFlags) =>
        finish(reply(invocation, id, words, flags)),
      ),
    withOptions(picksUp('retry', 'run a failed phase again, and follow the task'), [
      ...testOptions(),
      ...budgetOptions(),
      engineOption(),
    ])
      .option('--phase <phase>', 'start from this phase, not the one that failed', oneOf(PHASES))
      .option('--guidance <text>', 'what to do differently', trimmed)
      .addOption(out(path))
      .addOption(json('the final task'))
      .action((id: string, flags: RetryFlags) => finish(retry(invocation, id, flags))),
    program
      .command('stdio')
      .description('serve JSON-RPC, one JSON text a line, on standard input and output')
      .action((flags: ServerFlags) => finish(stdio(invocation, flags))),
    program
      .command('mcp')
      .description('serve MCP on standard input and output, for an editor or a coding agent')
      .action((flags: ServerFlags) =>
        finish(import('./commands/mcp.js').then(({ mcp }) => mcp(invocation, flags))),
      ),
  ];
  for (const command of [runCommand, ...others]) withServerFlags(command);

  program
    .command('verify')
    .description("re-run a delivery's tests and check its evidence")
    .argument('<dir>', 'a folder written by --out', path)
    .option('--repo <where>', 'for a patch: the folder, git bundle or tar.gz that it is for', path)
    .addOption(json('the checks'))
    .action((dir: string, flags: VerifyFlags) => finish(verify(invocation, dir, flags)));

  program
    .command('init')
    .description('choose a model, try it, and save it in your settings file')
    .option('--model <name>', 'PROVIDER:NAME, or local for the small local model', trimmed)
    .option('--provider <name>', 'such as anthropic, ollama or openai-compatible', trimmed)
    .option('--model-url <url>', "the model server's address", trimmed)
    .option('--key-file <path>', 'read the key from a file, or - for standard input', path)
    .option('--save-key', 'save the key too; the default, unless it comes from .env')
    .option('--no-save-key', 'keep the key out of the file')
    .option('--save-anyway', 'save a model that does not answer')
    .option('-y, --yes', 'ask nothing, and take what is suggested')
    .addOption(
      new Option('--list', 'only list the models on offer').conflicts(['modelUrl', 'keyFile']),
    )
    .addOption(json('the result'))
    .action(async (flags: InitFlags) => {
      const { init } = await import('./commands/init.js');
      await finish(init(invocation, flags));
    });

  program
    .command('doctor')
    .description('check Node, Temporal, the database, the model and the sandboxes')
    .addOption(json('the checks'))
    .action((flags: { json?: boolean }) => finish(doctor(invocation, flags)));

  await program.parseAsync(args, { from: 'user' });
  return code;
}
