import { PermanentError } from '../domain/errors';
import type { PartHealth } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type {
  CheckRun,
  Conventions,
  ProjectRunner,
  RunnerCall,
  TestPlan,
} from '../domain/ports/project-runner';
import type { Repo, Workspace } from '../domain/ports/repo';
import type { Shells } from '../domain/ports/shell';
import { Slots } from '../sandbox/slots';
import { Cache } from './cache';
import { environmentOf, planTests, toolchainOf } from './choose';
import { Jail } from './jail';
import { junitCommand } from './junit';
import { FILE_NAMES, TOOLCHAINS } from './list';
import { type RepoTestSettings, resolveSettings } from './settings';
import { openShell } from './shell';
import { runCheck, runTests } from './test-run';
import type { Host, Setup } from './toolchain';
import { inCleanCopy } from './working-copy';

const SWEEP_EVERY_MS = 10 * 60_000;
const STALE_MARGIN_MS = 60 * 60_000;
/** Most of an agent's commands are light, so more of them run at once than of test runs. */
const COMMANDS_FOR_EACH_RUN = 4;
const HEALTH_LASTS_MS = 30_000;

/** Runs a project's own tools in isolation. Nothing starts before the first call. */
export function createProjectRunner(
  given: RepoTestSettings,
  logger: Logger,
): ProjectRunner & Shells {
  const settings = resolveSettings(given);
  const jail = new Jail(settings);
  const cache = new Cache(settings.cacheDir);
  const slots = new Slots(settings.concurrency);
  const commands = new Slots(COMMANDS_FOR_EACH_RUN * settings.concurrency);
  let sweptAt = 0;
  let health: { at: number; found: Promise<PartHealth> } | undefined;

  const sweep = (): void => {
    if (Date.now() - sweptAt < SWEEP_EVERY_MS) return;
    sweptAt = Date.now();
    cache
      .sweep(settings.timeLimitMs + settings.installTimeLimitMs + STALE_MARGIN_MS)
      .catch((error: unknown) => logger.warn('Could not remove a stale test folder', { error }));
  };

  const hostFor = async (call: RunnerCall = {}): Promise<Host> => {
    const { signal = new AbortController().signal, onProgress = () => undefined } = call;
    signal.throwIfAborted();
    await jail.check(signal);
    return { settings, jail, cache, slots, logger, signal, onProgress };
  };

  const setUp = async (
    { base, change }: Workspace,
    plan: TestPlan,
    call?: RunnerCall,
  ): Promise<Setup> => {
    const host = await hostFor(call);
    sweep();
    const directory = plan.directory ?? '';
    return { ...host, base, change, plan, directory, tested: base.with(change) };
  };

  const conventions = async (base: Repo, plan: TestPlan): Promise<Conventions> =>
    toolchainOf(plan).conventions({ base, directory: plan.directory ?? '' }, plan);

  return {
    fileNames: FILE_NAMES,
    plan: async (base, request) => planTests(await hostFor(), base, request),
    conventions,

    async install(workspace, plan, call) {
      return (await environmentOf(await setUp(workspace, plan, call))).summary;
    },

    async lock(workspace, plan, call) {
      const locks = await toolchainOf(plan).lock?.(await setUp(workspace, plan, call));
      return locks?.size ? new Map([...workspace.change, ...locks]) : workspace.change;
    },

    async test(workspace, plan, call) {
      const toolchain = toolchainOf(plan);
      const { cover, coverTests, alone } = call ?? {};
      const setup = { ...(await setUp(workspace, plan, call)), cover, coverTests, alone };
      const environment = await environmentOf(setup);
      const known = await conventions(workspace.base, plan);
      const command = plan.testReport
        ? junitCommand(setup, plan.testReport, known)
        : await toolchain.test(setup, environment, call?.only);
      return inCleanCopy(setup, environment, (copy) =>
        runTests(setup, copy, command, known, call?.timeLimitMs),
      );
    },

    async check(workspace, plan, checks, call) {
      if (checks.length === 0) return [];
      const setup = await setUp(workspace, plan, call);
      return inCleanCopy(setup, await environmentOf(setup), async (copy) => {
        const runs: CheckRun[] = [];
        for (const check of checks) runs.push(await runCheck(setup, copy, check));
        return runs;
      });
    },

    openShell(call) {
      sweep();
      return openShell({ hostFor, setUp, slots: commands }, call);
    },

    health() {
      sweep();
      if (!health || Date.now() - health.at > HEALTH_LASTS_MS) {
        const found = hostFor().then(describeToolchains, (error: Error) => {
          if (!(error instanceof PermanentError)) logger.warn('Could not probe bwrap', { error });
          return { ok: false, detail: error.message };
        });
        health = { at: Date.now(), found };
      }
      return health.found;
    },
  };
}

/** A worker need not have every language, so one that is missing is named but is no fault. */
async function describeToolchains(host: Host): Promise<PartHealth> {
  const results = await Promise.allSettled(TOOLCHAINS.map((toolchain) => toolchain.locate(host)));
  const found = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const cures = results.flatMap((result) =>
    result.status === 'rejected' ? (result.reason as Error).message : [],
  );
  const installs = host.settings.install
    ? 'on'
    : 'off (SPARC_REPO_INSTALL; run and verify turn it on unless it is set)';
  const summary = `In bubblewrap: ${found.join(', ')}. Installing packages is ${installs}.`;
  return { ok: true, detail: [summary, ...cures].join(' ') };
}
