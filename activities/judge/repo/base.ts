import type { PlanRequest, TestPlan } from '../../../src/domain/ports/project-runner';
import { NO_CHANGE } from '../../../src/domain/ports/repo';
import { someOf } from '../../../src/domain/repo/report';
import type { TextRef } from '../../../src/domain/content';
import { failureReport } from '../../../src/judge/faults';
import { runBase, targetFaults } from '../../../src/judge/repository/base';
import { failuresIn, withStatus } from '../../../src/judge/runs';
import type { SparcDependencies } from '../../dependencies';
import { projectOf, withRepo, type ProjectRef } from '../../open-repo';
import type { OnSandboxQueue } from '../../queues';

export interface BaseResult {
  /** The stored `RunLog` records, and the stored names of what fails. */
  runsHash: string;
  failingHash: string;
  isTooSlow: boolean;
  passed: number;
  failed: number;
  /** The first of what already fails. */
  failing: string;
  /** For `make-pass`: what it has to mend, and what the runner says of that. */
  targetsHash?: string;
  failuresHash?: string;
}

export interface BaseActivities {
  /** Finds the toolchain and its commands, and installs what they need. */
  planRepoTests(
    ref: ProjectRef,
    request: PlanRequest,
  ): OnSandboxQueue<{ plan: TestPlan; dependencies: string }>;
  runRepoBase(
    ref: ProjectRef,
    request: TextRef,
    targetFiles?: string[],
  ): OnSandboxQueue<BaseResult>;
}

export function createBaseActivities(deps: SparcDependencies): BaseActivities {
  const { projectRunner } = deps;
  return {
    planRepoTests: (ref, request) =>
      withRepo(deps, ref, async (repo) => {
        const { base } = repo;
        const plan = await projectRunner.plan(base, request);
        const { signal, onProgress } = await projectOf(deps, repo, plan);
        const workspace = { base, change: NO_CHANGE };
        return {
          plan,
          dependencies: await projectRunner.install(workspace, plan, { signal, onProgress }),
        };
      }),

    runRepoBase: (ref, request, targetFiles) =>
      withRepo(deps, ref, async (repo) => {
        const { files } = repo;
        const project = await projectOf(deps, repo, ref.plan);
        const baseline = await runBase(
          project,
          ref.job,
          targetFiles?.join('\n') ?? (await files.resolve(request)),
        );
        const { run, targets, log } = baseline;
        const failing = failuresIn(run);
        return {
          runsHash: await files.putJson([...log.records]),
          failingHash: await files.putJson(failing),
          isTooSlow: run.outcome === 'time-limit',
          passed: withStatus(run, 'passed').length,
          failed: failing.length,
          failing: someOf(failing),
          targetsHash: targets && (await files.putJson(targets)),
          failuresHash: targets && (await files.put(failureReport(targetFaults(baseline)))),
        };
      }),
  };
}
