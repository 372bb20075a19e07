import { createHash } from 'node:crypto';
import type {
  Check,
  CheckRun,
  CoverageRequest,
  ProjectRunner,
  RepoTestRun,
  RunnerCall,
  TestPlan,
} from '../../domain/ports/project-runner';
import type { Change, Repo } from '../../domain/ports/repo';
import type { RepoEvidenceRun } from '../../domain/repo/evidence';
import { failuresIn, withStatus } from '../runs';
import type { Scope } from '../subject';

/** Finished runs, by what they ran on. The first value under a key stays. */
export interface RunCache {
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
}

export interface JudgedProject extends RunnerCall {
  base: Repo;
  plan: TestPlan;
  runner: ProjectRunner;
  /** For a new project: the part of its change that stands as the base. */
  scaffold?: Change;
  /** Without one, nothing outlives the judgement. */
  cache?: RunCache;
  /** Takes the repository's secrets out of a text that quotes its files. */
  strike: (text: string) => string;
}

/** What is laid on the base for a run. `change` is the two parts together. */
export interface Layers {
  change: Change;
  tests?: Change;
  code?: Change;
}

const MOST_FAILING_RECORDED = 20;
const digests = new WeakMap<Change, string>();

export function digestOf(change: Change = new Map()): string {
  const known = digests.get(change);
  if (known) return known;
  const hash = createHash('sha256');
  for (const [path, content] of [...change].sort(([a], [b]) => (a < b ? -1 : 1))) {
    hash.update(JSON.stringify([path, content?.kind, content?.bytes.length]));
    if (content) hash.update(content.bytes);
  }
  const digest = hash.digest('hex');
  digests.set(change, digest);
  return digest;
}

/** The paths that two changes to one base do not leave alike. */
export function pathsThatDiffer(one: Change, other: Change): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => {
    const [a, b] = [one.get(path), other.get(path)];
    return a && b ? a.kind !== b.kind || Buffer.compare(a.bytes, b.bytes) !== 0 : a !== b;
  });
}

/** Runs a project's tests and checks at most once for the same input, and keeps the record of it. */
export class RunLog {
  /** By key, in the order of their first use. */
  readonly records = new Map<string, RepoEvidenceRun>();
  private readonly results = new Map<string, Promise<unknown>>();

  constructor(private readonly project: JudgedProject) {}

  async test(
    about: Pick<RepoEvidenceRun, 'step' | 'stubs'>,
    layers: Layers,
    only: Scope,
    attempt = 0,
  ): Promise<RepoTestRun> {
    const { base, plan, runner, signal, onProgress } = this.project;
    const { change } = layers;
    const run = await this.once(this.keyOf(['test', digestOf(change), only, attempt]), () =>
      runner.test({ base, change }, plan, { only, signal, onProgress }),
    );
    return this.record(about, layers, only, attempt, run);
  }

  /** A run that takes coverage. It is evidence only once it is given to `record`. */
  covered(change: Change, only: Scope, wanted: CoverageRequest, attempt = 0): Promise<RepoTestRun> {
    const { base, plan, runner, signal, onProgress } = this.project;
    return this.once(this.keyOf(['covered', digestOf(change), only, wanted, attempt]), () =>
      runner.test({ base, change }, plan, { ...wanted, only, signal, onProgress }),
    );
  }

  record(
    about: Pick<RepoEvidenceRun, 'step' | 'stubs'>,
    { change, tests, code }: Layers,
    only: Scope,
    attempt: number,
    run: RepoTestRun,
  ): RepoTestRun {
    const key = this.keyOf(['test', digestOf(change), only, attempt]);
    if (this.records.has(key)) return run;
    this.records.set(key, {
      ...about,
      command: this.project.plan.command,
      only,
      ...(attempt > 0 && { rerun: attempt }),
      testsSha256: digestOf(tests),
      codeSha256: digestOf(code),
      outcome: run.outcome,
      passed: withStatus(run, 'passed').length,
      failed: withStatus(run, 'failed').length,
      skipped: withStatus(run, 'skipped').length,
      failing: failuresIn(run).slice(0, MOST_FAILING_RECORDED),
      durationMs: run.durationMs,
    });
    return run;
  }

  /** A run of code that is no part of the patch, such as a mutant. It is kept, but is no evidence. */
  trial(change: Change, only: Scope, timeLimitMs?: number): Promise<RepoTestRun> {
    const { base, plan, runner, signal } = this.project;
    return this.once(this.keyOf(['trial', digestOf(change), only, timeLimitMs]), () =>
      runner.test({ base, change }, plan, { only, timeLimitMs, signal }),
    );
  }

  async check(change: Change, checks: Check[], attempt = 0): Promise<CheckRun[]> {
    if (checks.length === 0) return [];
    const { base, plan, runner, signal, onProgress } = this.project;
    return this.once(this.keyOf(['check', digestOf(change), checks, attempt]), () =>
      runner.check({ base, change }, plan, checks, { signal, onProgress }),
    );
  }

  private keyOf(input: unknown[]): string {
    const { base, plan } = this.project;
    const { toolchain, command, directory, testReport } = plan;
    const all = JSON.stringify([base.digest, toolchain, command, directory, testReport, ...input]);
    return createHash('sha256').update(all).digest('hex');
  }

  private once<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const { cache } = this.project;
    const load = async (): Promise<unknown> => {
      const kept = await cache?.get(key);
      if (kept !== undefined) return kept;
      const result = await work();
      await cache?.put(key, result);
      return result;
    };
    const result = this.results.get(key) ?? load();
    this.results.set(key, result);
    return result as Promise<Result>;
  }
}
