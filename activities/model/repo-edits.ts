import type { Brief } from '../../src/domain/ports/author';
import type { Repo, TextEdits } from '../../src/domain/ports/repo';
import type { Scene } from '../../src/domain/ports/repo-author';
import { placeOfTest } from '../../src/domain/repo/caller-tests';
import { changesAsJson } from '../../src/domain/repo/paths';
import { surveyOf, type Survey } from '../../src/domain/repo/survey';
import type { TextRef } from '../../src/domain/content';
import { digestOf, pathsThatDiffer } from '../../src/judge/repository/run-log';
import { essenceOfChange } from '../../src/judge/repository/inspect';
import type { SparcDependencies } from '../dependencies';
import {
  isTested,
  openChange,
  policyOf,
  subjectOf,
  withRepo,
  type OpenRepo,
  type ProjectRef,
} from '../open-repo';
import type { Attachment } from '../task/attachments';
import type { TaskFiles } from '../task/task-files';
import type { OnMainQueue } from '../queues';

/** What the `steps` engine shows a model of a repository, by hash. */
export interface SceneRef extends ProjectRef {
  surveyHash?: string;
  asked: string[];
  mustAnswer?: boolean;
}

export interface Composition {
  /** A draft's `TextEdits`. */
  editsHash: string;
  /** The frozen tests, to build on. */
  frozenHash?: string;
  /** Which tests the draft may edit. The caller's are never among them. */
  mayEdit: 'none' | 'old' | 'all';
}

/** `substance` is the same for changes that differ only in comments and layout. */
export type Composed =
  { problem: string } | { changeHash: string; substance: string; amends: boolean };

export interface RepoEditActivities {
  surveyRepo(ref: SceneRef, requests: TextRef[], directory?: string): OnMainQueue<string>;
  /** The request's examples as a stored change, made without the model. */
  draftExampleTests(ref: SceneRef, brief: Brief<TextRef>): OnMainQueue<string | undefined>;
  /** Gives each of the caller's test files a place in the repository. */
  placeCallerTests(
    ref: SceneRef,
    tests: Attachment[],
  ): OnMainQueue<{ changeHash: string; paths: string[] }>;
  /** Turns a draft's texts into a stored change. */
  storeEdits(ref: ProjectRef, editsHash: string): OnMainQueue<string>;
  /** Lays a draft of code over the frozen tests, or says why it is not worth judging. */
  composeChange(ref: ProjectRef, composition: Composition): OnMainQueue<Composed>;
}

export async function sceneOf(files: TaskFiles, repo: Repo, ref: SceneRef): Promise<Scene> {
  const { job, plan, existingTests, asked, mustAnswer, surveyHash = '' } = ref;
  const survey = await files.readJson<Survey>(surveyHash);
  return { repo, job, plan, existingTests, asked, mustAnswer, survey };
}

export function createRepoEditActivities(deps: SparcDependencies): RepoEditActivities {
  const keep = async ({ files, base }: OpenRepo, edits: TextEdits): Promise<string> =>
    deps.snapshots.putChange(files.task.caller, await base.changeOf(edits));

  return {
    surveyRepo: (ref, requests, directory) =>
      withRepo(deps, ref, async ({ files, base }) => {
        const { tests = [], files: unloaded = [] } = (await policyOf(files, ref)).targets ?? {};
        const named = tests.map((name) => name.split(' > ')[0] ?? '');
        const leads = [...new Set([...named, ...unloaded])].filter((path) => base.read(path));
        const said = [...(await files.resolve<string[]>(requests)), ...tests].join('\n');
        const { fileNames } = deps.projectRunner;
        return files.putJson(await surveyOf(base, said, leads, directory, fileNames));
      }),

    draftExampleTests: (ref, brief) =>
      withRepo(deps, ref, async (repo) => {
        const scene = await sceneOf(repo.files, repo.base, ref);
        const tests = await deps.repoAuthor.exampleTests(await repo.files.resolve(brief), scene);
        return tests && keep(repo, tests);
      }),

    placeCallerTests: (ref, tests) =>
      withRepo(deps, ref, async (repo) => {
        const { files, base } = repo;
        const neighbour = ref.surveyHash && (await sceneOf(files, base, ref)).survey.neighbour;
        const paths = base.files.map(({ path }) => path);
        const known = deps.projectRunner.fileNames;
        const layout = { paths, known, neighbour, directory: ref.plan?.directory };
        const placed: TextEdits = {};
        for (const { name, text } of tests) {
          const source = (await files.read(text.hash)).replaceAll('\r\n', '\n');
          placed[placeOfTest(name, source, layout)] = source;
        }
        return { changeHash: await keep(repo, placed), paths: Object.keys(placed) };
      }),

    storeEdits: (ref, editsHash) =>
      withRepo(deps, ref, async (repo) => keep(repo, await repo.files.readJson(editsHash))),

    composeChange: (ref, { editsHash, frozenHash, mayEdit }) =>
      withRepo(deps, ref, async (repo) => {
        const { files, base } = repo;
        const frozen = await openChange(deps, files, frozenHash);
        const edits = await files.readJson<TextEdits>(editsHash);
        const kept = [...frozen].filter(([path]) => !Object.hasOwn(edits, path));
        const change = new Map([...kept, ...(await base.changeOf(edits))]);
        const changeHash = await deps.snapshots.putChange(files.task.caller, change, frozenHash);
        // With no test to run, a comment may be all that was asked for.
        if (!isTested(ref)) {
          const composed = { changeHash, substance: changeHash, amends: false };
          return change.size > 0 ? composed : { problem: 'it changes nothing' };
        }

        const { tests, code, conventions } = (await subjectOf(deps, repo, ref, change)).patch;
        const before = (await subjectOf(deps, repo, ref, frozen)).patch.tests;
        const edited = pathsThatDiffer(before, tests);
        const mayChange = (path: string): boolean =>
          !ref.callerTests?.includes(path) &&
          (mayEdit === 'all' || (mayEdit === 'old' && !before.has(path)));
        const refused = edited.find((path) => !mayChange(path));
        if (refused) {
          const where = conventions.isTest(refused) ? refused : `the tests inside ${refused}`;
          return { problem: `it changes ${where}, and tests must stay as they are` };
        }
        const essence = await essenceOfChange({ base, change: code });
        if (Object.keys(essence).length === 0) return { problem: 'it changes no code' };
        // To a linter or a formatter, layout is substance.
        const substance =
          mayEdit === 'all'
            ? changeHash
            : await files.put(changesAsJson(essence) + digestOf(tests));
        return { changeHash, substance, amends: edited.some((path) => before.has(path)) };
      }),
  };
}
