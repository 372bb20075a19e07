import type { BaseResult } from '../../activities/judge/repo/base';
import type { ProjectRef } from '../../activities/open-repo';
import type { StoredDraft } from '../../activities/model/drafting';
import type { SceneRef } from '../../activities/model/repo-edits';
import type { Repository } from '../../activities/task/repository-intake';
import type { Assignment } from '../../src/domain/ports/author';
import type { RepoAssignment } from '../../src/domain/ports/repo-author';
import type { JobKind } from '../../src/domain/repo/job';
import type { TextRef } from '../../src/domain/content';
import { mainQueue, sandboxQueue } from '../activities';
import { Job, type Drafting } from './job';

const MOST_LOOKS = 3;
const MOST_ASKED = 16;

/** A job on a repository. */
export class RepoJob extends Job {
  readonly project: Omit<ProjectRef, 'existingTests'>;
  base?: BaseResult;
  dependencies?: string;
  private surveyHash?: string;
  private asked: string[] = [];

  constructor(
    readonly repository: Repository,
    ...job: ConstructorParameters<typeof Job>
  ) {
    super(...job);
    const { base, job: kind } = repository;
    this.kind = kind;
    this.project = {
      snapshot: base.snapshot,
      job: kind,
      mutationSeconds: this.options.mutationSeconds,
    };
    if (base.builtOn) this.notices.add(`The base includes the patch of task ${base.builtOn}.`);
  }

  get isNewProject(): boolean {
    return this.repository.base.files === 0;
  }

  /** The project as the judge is to see it now. */
  get judged(): ProjectRef {
    const newProject = this.isNewProject && this.runsTests ? this.repository.testing : undefined;
    return { ...this.project, existingTests: this.testPolicy, newProject };
  }

  get scene(): SceneRef {
    return { ...this.judged, surveyHash: this.surveyHash, asked: this.asked };
  }

  /** The base is looked at again, since what must fail or pass there follows the job. */
  async changeKind(kind: JobKind): Promise<void> {
    if (kind === this.kind) return;
    this.kind = this.project.job = kind;
    this.base = undefined;
    await this.runBase();
  }

  /** Maps the repository, once. */
  async survey(): Promise<void> {
    if (this.surveyHash) return;
    const { base, testing } = this.repository;
    this.say('survey', `Mapping the repository's ${base.files} files.`);
    const { request, guidance, earlierRequests } = this.brief;
    const said = [request, ...guidance, ...earlierRequests.toReversed()];
    this.surveyHash = await this.run(
      mainQueue('map').surveyRepo,
      this.scene,
      said,
      testing.directory,
    );
  }

  /** The documents' steps are the same as for any task. */
  override draft(assignment: Assignment<TextRef>, drafting?: Drafting): Promise<StoredDraft> {
    return this.write(assignment as RepoAssignment<TextRef>, drafting);
  }

  /** Calls the model again for as long as it asks for files that it has not asked for before. */
  async write(assignment: RepoAssignment<TextRef>, drafting?: Drafting): Promise<StoredDraft> {
    for (let looks = 0; ; looks++) {
      const { scene } = this;
      const draft = await this.call({ assignment, scene }, drafting);
      const wants = draft.wants?.filter((want) => !scene.asked.includes(want)) ?? [];
      if (wants.length === 0 || looks === MOST_LOOKS) {
        // An edit that only asks is rejected and drawn again, but a document would be published.
        if (!draft.wants?.length || 'draw' in assignment) return draft;
        return this.call({ assignment, scene: { ...this.scene, mustAnswer: true } }, drafting);
      }
      this.asked = [...new Set([...this.asked, ...wants])].slice(-MOST_ASKED);
      this.say(assignment.step, `Looking up ${wants.join(', ')}.`);
    }
  }

  /** Once, and before any model call is paid for. */
  async runBase(): Promise<void> {
    if (this.base || !this.runsTests || this.isNewProject) return;
    this.say('base', "Getting the repository's tests ready.");
    const { testing } = this.repository;
    const { plan, dependencies } = await this.run(
      sandboxQueue('dependencies').planRepoTests,
      this.judged,
      testing,
    );
    this.dependencies = dependencies;
    this.project.plan = plan;
    this.say('base', `Running ${plan.command} on the base.`);
    this.base = await this.run(
      sandboxQueue('tests on the base').runRepoBase,
      this.judged,
      this.brief.request,
      this.repository.sentTargets,
    );
    const { passed, failed, failing, isTooSlow, targetsHash } = this.base;
    this.project.targetsHash = targetsHash;
    if (isTooSlow) {
      const text = 'The whole suite is too slow, so the tests nearest to the change will be run.';
      return this.say('base', text);
    }
    const already = failed > 0 ? ` Already failing: ${failing}.` : '';
    this.say('base', `The base: ${passed} passed, ${failed} failed.${already}`, {
      tests: { passed, failed },
    });
  }
}
