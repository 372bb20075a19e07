import { posix } from 'node:path';
import { PermanentError } from '../domain/errors';
import type { Check, PlanRequest, TestPlan } from '../domain/ports/project-runner';
import type { Repo } from '../domain/ports/repo';
import { NOTHING_TO_INSTALL } from './environment';
import { JUNIT, systemToolchain } from './junit';
import { TOOLCHAINS } from './list';
import { isIn, pathsOf } from './repo-files';
import type { Environment, Host, Programs, Project, Setup, Toolchain } from './toolchain';

const LONGEST_NAME = 60;
const ANY_RUNNER =
  'For any other runner, give a testCommand that writes JUnit XML, and say where with testReport ' +
  '(--test-command and --test-report).';

export function toolchainOf({ toolchain: name }: TestPlan): Toolchain {
  const toolchain = [...TOOLCHAINS, systemToolchain].find((one) => one.name === name);
  if (toolchain) return toolchain;
  throw new PermanentError(`This version has no toolchain named ${JSON.stringify(name)}.`);
}

/** With no plan there is no choice: every toolchain that the worker has, and no project's packages. */
export async function plainEnvironment(host: Host): Promise<Environment> {
  const sought = await Promise.allSettled(TOOLCHAINS.map(async (one) => one.programs?.(host)));
  host.signal.throwIfAborted();
  const found = sought.flatMap((each) => (each.status === 'fulfilled' ? (each.value ?? []) : []));
  return withNoPackages(found);
}

/** The planned toolchain, with the project's packages. */
export async function environmentOf(setup: Setup): Promise<Environment> {
  const toolchain = toolchainOf(setup.plan);
  if (toolchain.install) return toolchain.install(setup);
  return withNoPackages(toolchain.programs ? [await toolchain.programs(setup)] : []);
}

const withNoPackages = (programs: Programs[]): Environment => ({
  mounts: programs.flatMap(({ mounts }) => mounts),
  env: Object.fromEntries(programs.flatMap(({ env }) => Object.entries(env))),
  hidden: [],
  summary: NOTHING_TO_INSTALL,
});

/** Chooses the toolchain, makes sure that the worker has it, and asks it how the tests are run. */
export async function planTests(host: Host, base: Repo, given: PlanRequest): Promise<TestPlan> {
  const directory = inRepository('directory', '', given.directory ?? '');
  if (directory && !pathsOf(base).some((path) => isIn(directory, path))) {
    throw new PermanentError(`The repository has no folder ${JSON.stringify(directory)}.`);
  }
  const testCommand = asScript(given.testCommand ?? '') || undefined;
  const testReport = given.testReport?.trim() || undefined;
  if (testReport) inRepository('testReport', directory, testReport);
  if (testReport && !testCommand) {
    throw new PermanentError('testReport needs the testCommand that writes it.');
  }

  const project = { base, directory };
  const request = { directory, testCommand, testReport, checks: given.checks };
  const toolchain = await choose(project, request);
  await toolchain.locate(host);
  const found = await toolchain.plan(project, request);
  return {
    toolchain: toolchain.name,
    framework: testReport ? JUNIT : found.framework,
    command: testReport && testCommand ? testCommand : found.command,
    ...(directory && { directory }),
    ...(testReport && { testReport }),
    checks: given.checks ? callersChecks(given.checks) : found.checks,
  };
}

async function choose(
  project: Project,
  { testCommand, testReport }: PlanRequest,
): Promise<Toolchain> {
  const claims = await Promise.all(
    TOOLCHAINS.map(async (toolchain) => ({ toolchain, files: await toolchain.claim(project) })),
  );
  claims.sort((a, b) => b.files - a.files);
  const claimant = claims.find(({ files }) => files > 0)?.toolchain;
  if (!testCommand) {
    if (claimant) return claimant;
    const names = TOOLCHAINS.map(({ name }) => name).join(', ');
    throw new PermanentError(
      `Found no project that a toolchain knows (${names}) in ${project.directory || 'the root'}. ` +
        `If it lies in a folder, name that as directory (--repo FOLDER). ${ANY_RUNNER}`,
    );
  }
  for (const { toolchain } of claims) {
    const isKnown = await toolchain.recognises(project, testCommand).catch((error: unknown) => {
      // With a report, the command is run as it is, so it need not be understood.
      if (testReport && error instanceof PermanentError) return false;
      throw error;
    });
    if (isKnown) return toolchain;
  }
  if (testReport) return claimant ?? systemToolchain;
  throw new PermanentError(
    `The test command ${JSON.stringify(testCommand.slice(0, 200))} uses no test runner whose ` +
      `results can be read. ${ANY_RUNNER}`,
  );
}

/** `path`, given from the folder `from`, as a path from the root, which is ''. */
function inRepository(option: string, from: string, path: string): string {
  const whole = posix.join(from, path, '.').replace(/^\.$|\/$/, '');
  if (posix.isAbsolute(path) || /^\.\.(?:\/|$)|\0/.test(whole)) {
    throw new PermanentError(`${option} must be a relative path inside the repository.`);
  }
  return whole === '.' ? '' : whole;
}

function asScript(command: string): string {
  if (command.includes('\0')) throw new PermanentError('A command may not hold a NUL.');
  return command.replaceAll('\r\n', '\n').trim();
}

/** A caller's check is named by its command. */
function callersChecks(commands: string[]): Check[] {
  return [...new Set(commands.map(asScript).filter(Boolean))].map((command, at) => {
    const isShort = command.length <= LONGEST_NAME && !command.includes('\n');
    const start = command.replace(/\s+/g, ' ').slice(0, LONGEST_NAME);
    return { name: isShort ? command : `${start}… (${at + 1})`, command };
  });
}
