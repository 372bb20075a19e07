import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type {
  KnownNames,
  ProjectRunner,
  RunnerCall,
  TestPlan,
} from '../../domain/ports/project-runner';
import { type Change, NO_CHANGE, type Repo } from '../../domain/ports/repo';
import type { Shell } from '../../domain/ports/shell';
import type { ToolWorkspace } from '../../domain/ports/tools';
import { decidesPackages } from '../../domain/repo/file-names';

export type CheckoutProject = Pick<ToolWorkspace, 'base' | 'plan' | 'testing'>;

/** Gives a shell the toolchain and the packages that a checkout's files call for. */
export class CheckoutPackages {
  /** What the shell was last equipped for. */
  private equippedFor?: string;
  private mayBeStale = true;

  constructor(
    private readonly runner: Pick<ProjectRunner, 'plan' | 'lock' | 'fileNames'>,
    private readonly shell: Shell,
    /** The base without its credential files, which a toolchain's caches must not hold either. */
    private readonly visible: Repo,
  ) {}

  /** For when the files were put back to another state. */
  doubt(): void {
    this.mayBeStale = true;
  }

  /** For when a command may have removed what was laid into the folder. */
  forget(): void {
    this.equippedFor = undefined;
    this.doubt();
  }

  /** An edit to a manifest waits for `install`, unless the files alone say what the project is. */
  isStale(project: CheckoutProject, change: Change): boolean {
    const isDue = this.mayBeStale || !project.plan;
    this.mayBeStale = false;
    return isDue && this.equippedFor !== keyOf(this.runner.fileNames, project, change);
  }

  /** Settles for the base's packages, then for none. Says why, if it had to. */
  async equip(
    project: CheckoutProject,
    change: Change,
    call: RunnerCall,
  ): Promise<string | undefined> {
    const plan = await this.planOf(project, change).catch(unlessPermanent);
    let problem: string | undefined;
    this.equippedFor = keyOf(this.runner.fileNames, project, change);
    if (typeof plan === 'object') {
      for (const files of new Set([change, project.plan && change.size > 0 ? NO_CHANGE : change])) {
        try {
          await this.equipWith(project, files, plan, call);
          return problem;
        } catch (error) {
          problem ??= unlessPermanent(error);
        }
      }
    }
    await this.shell.equip({ base: this.visible, change }, undefined, call);
    return problem;
  }

  /** The change with its lock files up to date, and what was installed. Throws a `PermanentError`. */
  async install(
    project: CheckoutProject,
    change: Change,
    call: RunnerCall,
  ): Promise<{ locked: Change; summary: string }> {
    const plan = await this.planOf(project, change);
    const locked = await this.runner.lock({ base: project.base, change }, plan, call);
    const summary = await this.equipWith(project, locked, plan, call);
    this.equippedFor = keyOf(this.runner.fileNames, project, locked);
    return { locked, summary };
  }

  private async planOf({ plan, testing }: CheckoutProject, change: Change): Promise<TestPlan> {
    const { visible } = this;
    return plan ?? this.runner.plan(change.size ? await visible.extend(change) : visible, testing);
  }

  private equipWith(
    { base }: CheckoutProject,
    change: Change,
    plan: TestPlan,
    call: RunnerCall,
  ): Promise<string> {
    // It says how packages are laid out. The installer takes no token from it, and no command sees it.
    const settings = base.files
      .filter(({ path }) => posix.basename(path) === '.npmrc')
      .map(({ path }) => [path, base.read(path) ?? null] as const);
    const workspace = { base: this.visible, change: new Map([...settings, ...change]) };
    return this.shell.equip(workspace, plan, call);
  }
}

/** The message of an error that no retry would cure. Any other is thrown on, so the call is retried. */
export function unlessPermanent(error: unknown): string {
  if (error instanceof PermanentError) return error.message;
  throw error;
}

/** With no plan, the first file of a language can decide the toolchain too. */
function keyOf(known: KnownNames, { plan }: CheckoutProject, change: Change): string {
  const paths = [...change.keys()].sort();
  const kinds = [...new Set(paths.map((path) => posix.extname(path)))].sort();
  const hash = createHash('sha256').update(JSON.stringify(plan ?? kinds));
  for (const path of paths.filter((each) => decidesPackages(known, each))) {
    hash.update(`\0${path}\0`).update(change.get(path)?.bytes ?? '');
  }
  return hash.digest('hex');
}
