import type { JobKind } from '../repo/job';
import type { Survey } from '../repo/survey';
import type { Assignment, Brief, Draft } from './author';
import type { ModelCall } from './model';
import type { TestPlan } from './project-runner';
import type { Repo, TextEdits } from './repo';

/** What a step knows of its repository. */
export interface Scene {
  repo: Repo;
  job: JobKind;
  survey: Survey;
  plan?: TestPlan;
  /** Whether what the base's tests expect may change. Absent, it may not. */
  existingTests?: 'keep' | 'update' | 'ask';
  /** What the model has asked to see, the latest last. */
  asked: string[];
  /** It has asked enough. */
  mustAnswer?: boolean;
}

type CodeStep = 'red' | 'green' | 'repair' | 'refactor';

/** In a workflow, `Text` is a reference. The `code` of a completion is the patch. */
export type RepoAssignment<Text = string> =
  (Assignment<Text> & { step: Exclude<Assignment['step'], CodeStep> }) | EditAssignment<Text>;

export interface EditAssignment<Text = string> {
  step: CodeStep;
  draw: number;
  /** The frozen tests, and the changes to build on, each as `TextEdits` in JSON. */
  newTests?: Text;
  changes?: Text;
  /** What the tests say as things stand. */
  failures?: Text;
  /** Why the reply before was of no use. */
  rejected?: string;
  /** A repair may also edit the frozen tests, for instance to satisfy the formatter. */
  mayAmendTests?: boolean;
}

export interface RepoWriter {
  /** One model call. An edit's content is `TextEdits` in JSON, those built on included. */
  write(
    taskId: string,
    brief: Brief,
    scene: Scene,
    assignment: RepoAssignment,
    call: ModelCall,
  ): Promise<Draft>;
  /** The request's examples as tests, made without the model. */
  exampleTests(brief: Brief, scene: Scene): Promise<TextEdits | undefined>;
}
