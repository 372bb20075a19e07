import type { Check, ProjectRunner, RunnerCall } from '../domain/ports/project-runner';
import type { Repo } from '../domain/ports/repo';
import { secrets } from './repo-secrets';

type Strike = (text: string) => string;

/** Runs a call with the base's secrets struck from its progress and from what it throws. */
async function striking<Call extends RunnerCall, Result>(
  base: Repo,
  call: Call | undefined,
  run: (call: Call | undefined, strike: Strike) => Promise<Result>,
): Promise<Result> {
  const found = await secrets.of(base);
  const strike: Strike = (text) => found.strike(text);
  const report = call?.onProgress;
  try {
    return await run(report ? { ...call, onProgress: (it) => report(strike(it)) } : call, strike);
  } catch (error) {
    for (let each = error; each instanceof Error; each = each.cause) {
      // An abort's reason is read-only, and holds nothing of the repository.
      if (strike(each.message) !== each.message) each.message = strike(each.message);
      if (each.stack) each.stack = strike(each.stack);
    }
    throw error;
  }
}

function rewritten<Each extends Check>(checks: Each[], rewrite: (text: string) => string): Each[] {
  return checks.map((check) => ({ ...check, command: rewrite(check.command) }));
}

/** Tests run with the repository's credentials in place, and may print them. This is their one way out. */
export function withoutSecretsInOutput(runner: ProjectRunner): ProjectRunner {
  return {
    fileNames: runner.fileNames,
    health: () => runner.health(),
    conventions: (base, plan) => runner.conventions(base, plan),
    // A check is a package's script written out, and a plan goes into prompts, history and evidence.
    plan: (base, request) =>
      striking(base, undefined, async () => {
        const [plan, found] = [await runner.plan(base, request), await secrets.of(base)];
        return { ...plan, checks: rewritten(plan.checks, (it) => found.mask(it)) };
      }),
    lock: (workspace, plan, given) =>
      striking(workspace.base, given, (call) => runner.lock(workspace, plan, call)),
    install: (workspace, plan, given) =>
      striking(workspace.base, given, async (call, strike) =>
        strike(await runner.install(workspace, plan, call)),
      ),
    test: (workspace, plan, given) =>
      striking(workspace.base, given, async (call, strike) => {
        const run = await runner.test(workspace, plan, call);
        const { coverage } = run;
        const ranBy = Object.entries(coverage?.byTest ?? {});
        const byTest = Object.fromEntries(ranBy.map(([name, ran]) => [strike(name), ran]));
        return {
          ...run,
          ...(coverage && { coverage: { ...coverage, byTest } }),
          cases: run.cases.map((it) => ({
            ...it,
            name: strike(it.name),
            ...(it.message && { message: strike(it.message) }),
          })),
          broken: run.broken.map((it) => ({ ...it, message: strike(it.message) })),
          ...(run.problem && { problem: strike(run.problem) }),
        };
      }),
    check: (workspace, plan, checks, given) =>
      striking(workspace.base, given, async (call, strike) => {
        const found = await secrets.of(workspace.base);
        const real = rewritten(checks, (it) => found.reveal(it));
        const runs = await runner.check(workspace, plan, real, call);
        return rewritten(runs, (it) => found.mask(it)).map((it) => ({
          ...it,
          ...(it.output && { output: strike(it.output) }),
        }));
      }),
  };
}
