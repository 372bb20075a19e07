import type { SparcTaskOptions } from './sparc/options';

export const CHECK_SKILL = 'check';
export const CHECK_WORKFLOW = 'sparcCheck';

type RepositoryOption =
  | 'repo'
  | 'job'
  | 'directory'
  | 'testCommand'
  | 'testReport'
  | 'checks'
  | 'existingTests'
  | 'mutationSeconds'
  | 'budget';

/** The options of the skill `check`: those of a repository task that have a meaning with no author. */
export interface CheckTaskOptions extends Pick<SparcTaskOptions, RepositoryOption> {
  /** Has the model write tests from the request and the base, without the patch. */
  independent?: boolean;
  /** For a successor: the task whose base it takes. */
  retry?: { taskId: string };
}

export const isPatchName = (name = ''): boolean => /\.(?:patch|diff)$/i.test(name.trim());
