import { PermanentError } from '../domain/errors';
import { GitError, recordsOf, runGit } from '../workspace/git';
import { withScratchGit, type ScratchGit } from '../workspace/scratch-git';
import type { RepoSettings } from '../workspace/settings';
import { readCommit } from '../workspace/sources/commit';
import { fetchCommit } from '../workspace/sources/remote';
import { writeTarball } from '../workspace/write-tarball';
import { gitCredentialOf, withoutToken, type ForgeSettings, type IssuePlace } from './address';

/** A forge runs what is in these folders as soon as it is pushed, with the repository's secrets. */
const WORKFLOW = /^\.(?:github|gitea|forgejo)\/workflows\//i;
const NO_ACCESS = /could not read Username|Authentication failed|returned error: 40[13]|not found/;

export interface CommitAuthor {
  name: string;
  email: string;
}

export interface Commit {
  parent: string;
  patch: Buffer;
  message: string;
  author: CommitAuthor;
}

/** The user as their own git knows them. */
export async function authorOf(env: NodeJS.ProcessEnv, cwd: string): Promise<CommitAuthor> {
  const read = (key: string): Promise<string> =>
    runGit(['config', '--global', '--includes', key], { cwd, env }).then(
      (value) => value.toString().trim(),
      () => '',
    );
  const [name, email] = await Promise.all([read('user.name'), read('user.email')]);
  return name && email ? { name, email } : { name: 'sparc', email: 'sparc@localhost' };
}

/** A repository on the forge, through git. Nothing is checked out, so none of its files can run. */
export class Remote {
  private readonly url: string;

  constructor(
    private readonly forge: ForgeSettings,
    private readonly settings: RepoSettings,
    { owner, repo }: IssuePlace,
  ) {
    this.url = `${forge.url}/${owner}/${repo}.git`;
  }

  /** The commit of each of these branches, where it exists. */
  tipsOf(...branches: string[]): Promise<(string | undefined)[]> {
    return this.withGit('read', undefined, async (git) => {
      for (const branch of branches) {
        await git.run(['check-ref-format', `refs/heads/${branch}`]).catch(() => {
          throw new PermanentError(`Git does not allow "${branch}" as the name of a branch.`);
        });
      }
      return this.listTips(git, branches);
    });
  }

  /** The commit's files as a tar.gz. With `branch`, it first makes sure that a push would be let in. */
  async download(commit: string, branch?: string): Promise<Buffer> {
    return this.withGit('read', commit, async (git) => {
      await fetchCommit(git, this.url, commit, this.settings);
      if (branch !== undefined) {
        await git
          .run(['push', '--dry-run', '--', this.url, `${commit}:refs/heads/${branch}`])
          .catch(this.explain('push to'));
      }
      return writeTarball(await readCommit(git, commit, this.settings));
    });
  }

  /** Creates `branch` with one commit. A branch that exists is left alone, and must hold the same files. */
  async pushNewBranch(branch: string, { parent, patch, message, author }: Commit): Promise<void> {
    await this.withGit('push to', parent, async (git) => {
      const text = async (...call: Parameters<ScratchGit['run']>): Promise<string> =>
        (await git.run(...call)).toString().trim();
      await fetchCommit(git, this.url, parent, this.settings);
      await git.run(['read-tree', parent]);
      await git.run(['apply', '--cached', '--whitespace=nowarn'], { input: patch });
      const tree = await text(['write-tree']);
      const changed = await git.run(['diff-tree', '-r', '-z', '--name-only', parent, tree]);
      const workflow = recordsOf(changed).find((path) => WORKFLOW.test(path));
      if (workflow) {
        throw new PermanentError(
          `The patch changes ${workflow}, which the forge would run with the repository's secrets before anyone has read it. Review the patch, and push it yourself.`,
        );
      }

      const isPushed = async (): Promise<boolean> => {
        const [tip] = await this.listTips(git, [branch]);
        if (tip === undefined) return false;
        await fetchCommit(git, this.url, tip, this.settings);
        if ((await text(['rev-parse', `${tip}^{tree}`])) === tree) return true;
        throw branchIsTaken(branch);
      };
      if (await isPushed()) return;
      const identity = ['-c', `user.name=${author.name}`, '-c', `user.email=${author.email}`];
      const commit = await text([...identity, 'commit-tree', '-p', parent, tree], {
        input: message,
      });
      try {
        await git.run(['push', '--quiet', '--', this.url, `${commit}:refs/heads/${branch}`]);
      } catch (error) {
        // Another run may have been quicker, or only the answer was lost.
        if (!(await isPushed())) throw error;
      }
    });
  }

  private async listTips(git: ScratchGit, branches: string[]): Promise<(string | undefined)[]> {
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    const listing = await git.run(['ls-remote', '--heads', '--', this.url, ...refs]);
    const lines = String(listing)
      .split('\n')
      .map((line) => line.split('\t'));
    return refs.map((ref) => lines.find(([, name]) => name === ref)?.[0]);
  }

  /** The token travels in git's environment, so that no argument list or file holds it. */
  private withGit<Result>(
    doing: string,
    commit: string | undefined,
    work: (git: ScratchGit) => Promise<Result>,
  ): Promise<Result> {
    const { token, gitVariables } = this.forge;
    const env = {
      ...gitVariables,
      GIT_ALLOW_PROTOCOL: new URL(this.url).protocol.replace(':', ''),
      GIT_CONFIG_GLOBAL: this.settings.gitConfigFile,
      GIT_CONFIG_COUNT: token ? '2' : '1',
      // Git would send its extra header on to wherever a redirect leads.
      GIT_CONFIG_KEY_0: `http.${this.url}.followRedirects`,
      GIT_CONFIG_VALUE_0: 'false',
      GIT_CONFIG_KEY_1: `http.${this.url}.extraHeader`,
      GIT_CONFIG_VALUE_1: token && `Authorization: Basic ${gitCredentialOf(token)}`,
    };
    const objectFormat = commit?.length === 64 ? 'sha256' : undefined;
    return withScratchGit(this.settings, { objectFormat }, (git) =>
      work({ ...git, run: (args, call) => git.run(args, { ...call, env }) }),
    ).catch(this.explain(doing));
  }

  private explain(doing: string): (error: unknown) => never {
    return (error) => {
      if (!(error instanceof GitError)) throw error;
      const said = error.message.replace(/could not read Username.*/, 'access is denied');
      const cure = NO_ACCESS.test(error.message)
        ? ` ${this.forge.tokenVariable} must hold a token that may ${doing} this repository.`
        : '';
      throw new Error(withoutToken(`Cannot ${doing} ${this.url}: ${said}.${cure}`, this.forge));
    };
  }
}

export function branchIsTaken(branch: string): Error {
  return new PermanentError(
    `The branch ${branch} exists already, and is never overwritten. Delete it, or name another with --branch.`,
  );
}
