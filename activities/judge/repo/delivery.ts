import type { ArtifactHashes, TextRef } from '../../../src/domain/content';
import { refusalOf } from '../../../src/domain/errors';
import {
  isRepoEvidence,
  type RepoEvidence,
  type RepoEvidenceRun,
} from '../../../src/domain/repo/evidence';
import { leftUndoneIn, pullRequestOf } from '../../../src/domain/repo/report';
import { EVIDENCE_FILE, PATCH_FILE } from '../../../src/domain/sparc/artifacts';
import type { Authorship, SuiteKind, Verdict } from '../../../src/domain/judge/evidence';
import { repoEvidenceOf } from '../../../src/judge/evidence';
import type { Judgement } from '../../../src/judge/judgement';
import { testHashesOf } from '../../../src/judge/repository/split';
import type { SparcDependencies } from '../../dependencies';
import type { Repository } from '../../task/repository-intake';
import { TaskFiles } from '../../task/task-files';
import {
  isTested,
  openChange,
  policyOf,
  subjectOf,
  withRepo,
  type ProjectRef,
} from '../../open-repo';
import type { OnMainQueue, Quick } from '../../queues';

export interface StoredPatch {
  hash: string;
  /** The stored `StoredPatchFiles`. */
  filesHash: string;
}

type StoredPatchFiles = { paths: string[]; tests: RepoEvidence['tests'] };

export interface RepoEvidenceRequest extends Authorship {
  repository: Repository;
  project: ProjectRef;
  model: string;
  verdict: Verdict;
  /** Where the tests came from that the verdict rests on. */
  basis: SuiteKind;
  dependencies?: string;
  patch?: StoredPatch;
  /** The stored `Judgement` of the patch. */
  judgementHash?: string;
  amendmentsHash?: string;
  failingHash?: string;
  runsHashes: string[];
  gaps: string[];
}

export interface DeliveryActivities {
  writePatch(ref: ProjectRef, changeHash: string): OnMainQueue<StoredPatch>;
  writeRepoEvidence(request: RepoEvidenceRequest): Quick<string>;
  /** Adds what a pull request's text says is left undone to the evidence, and gives its hash. */
  addLeftUndone(evidenceHash: string, description: TextRef): Quick<string>;
  composePullRequest(description: TextRef, hashes: ArtifactHashes): Quick<string>;
}

async function evidenceOf(files: TaskFiles, request: RepoEvidenceRequest): Promise<RepoEvidence> {
  const { repository, project, patch, judgementHash, failingHash, amendmentsHash } = request;
  const { model, engine, verdict, basis, dependencies, authorNotes, gaps } = request;
  const judgement = judgementHash ? await files.readJson<Judgement>(judgementHash) : undefined;
  const patched = patch && (await files.readJson<StoredPatchFiles>(patch.filesHash));
  const logs = request.runsHashes.map((hash) => files.readJson<[string, RepoEvidenceRun][]>(hash));
  const records = (await Promise.all(logs)).flat();
  return repoEvidenceOf(
    {
      ...(await policyOf(files, project)),
      judgedFor: undefined,
      language: repository.language,
      model,
      engine,
      verdict,
      basis,
      repository: repository.base,
      plan: project.plan,
      dependencies,
      patch: patch && { file: PATCH_FILE, sha256: patch.hash, files: patched?.paths ?? [] },
      tests: patched?.tests ?? [],
      failingOnBase: failingHash ? await files.readJson<string[]>(failingHash) : [],
      records,
      amendments: amendmentsHash ? await files.readJson(amendmentsHash) : undefined,
      authorNotes,
      gaps,
    },
    judgement,
  );
}

export function createDeliveryActivities(deps: SparcDependencies): DeliveryActivities {
  const { store } = deps;
  return {
    writePatch: (ref, changeHash) =>
      withRepo(deps, ref, async (repo) => {
        const { files, base } = repo;
        const change = await openChange(deps, files, changeHash);
        // A new project's unfinished work may not show yet what its tests are.
        const subject =
          isTested(ref) && (await subjectOf(deps, repo, ref, change).catch(refusalOf));
        const listed: StoredPatchFiles = {
          paths: [...change.keys()].sort(),
          tests:
            subject && !(subject instanceof Error)
              ? await testHashesOf(base, subject.patch.tests)
              : [],
        };
        return {
          hash: await files.put(await base.diff(change)),
          filesHash: await files.putJson(listed),
        };
      }),

    async writeRepoEvidence(request) {
      const files = await TaskFiles.open(store);
      return files.putJson(await evidenceOf(files, request));
    },

    async addLeftUndone(evidenceHash, description) {
      const files = await TaskFiles.open(store);
      const note = leftUndoneIn(await files.resolve(description));
      if (!note) return evidenceHash;
      const evidence = await files.readJson<RepoEvidence>(evidenceHash);
      return files.putJson({ ...evidence, authorNotes: [...(evidence.authorNotes ?? []), note] });
    },

    async composePullRequest(description, hashes) {
      const files = await TaskFiles.open(store);
      const hash = hashes[EVIDENCE_FILE];
      const evidence = hash && (await files.readJson(hash));
      const text = await files.resolve<string>(description);
      return files.put(pullRequestOf(text, isRepoEvidence(evidence) ? evidence : undefined));
    },
  };
}
