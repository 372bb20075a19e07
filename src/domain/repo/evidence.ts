import type { Judged } from '../judge/findings';
import type { RepoTestRun, TestPlan } from '../ports/project-runner';
import type { Authorship, Evidence, Verdict } from '../judge/evidence';
import type { JobKind } from './job';

/** The base of a task. */
export interface RepoBase {
  /** Of all paths, modes and bytes. */
  digest: string;
  /** Where the agent keeps it. Empty for a check from the command line. */
  snapshot: string;
  files: number;
  /** The task whose patch is part of this base. */
  builtOn?: string;
  /** For a check: the commit whose files these are. */
  commit?: string;
}

/** One run of the repository's tests. */
export interface RepoEvidenceRun {
  step: 'base' | 'red' | 'green' | 'repair' | 'refactor' | 'old-tests';
  command: string;
  /** The test files that it was held to. Absent, it was the whole suite. */
  only?: string[];
  /** Which repeat of the same run it was. */
  rerun?: number;
  candidate?: number;
  /** In red: the files that were given empty stand-ins for what the tests import. */
  stubs?: string[];
  /** Of the changes to tests, and of the other changes, that were laid over the base. */
  testsSha256: string;
  codeSha256: string;
  outcome: RepoTestRun['outcome'];
  passed: number;
  failed: number;
  skipped: number;
  /** The first of the tests that failed, and of the files that did not load. */
  failing: string[];
  durationMs: number;
}

/** What a `make-pass` job has to turn green. */
export interface Targets {
  tests: string[];
  /** Files that do not load on the base. */
  files: string[];
  /** Checks that fail on the base, by name. */
  checks?: string[];
  /** The test files that were run to find them, where the whole suite is too slow. */
  scope?: string[];
}

/** What came of the tests that a model wrote from the request and the base, without the patch. */
export interface IndependentEvidence {
  /**
   * `agree`: all pass with the patch. `disagree`: two drafts both fail on it. `doubtful`: one fails,
   * and may be wrong itself. `unusable`: they show nothing.
   */
  outcome: 'agree' | 'disagree' | 'doubtful' | 'unusable';
  /** The same in a sentence. */
  summary: string;
  /** The first draft, as a patch to the base. */
  patch?: { file: string; sha256: string };
  /** Its tests that went from red to green, and those that fail with the patch. */
  counted: string[];
  failing: string[];
}

/** The `evidence.json` of a repository task. Only `authorNotes` is a model's word on its own work. */
export interface RepoEvidence
  extends
    Pick<
      Evidence,
      'formatVersion' | 'model' | 'basis' | 'disputed' | 'notVerified' | 'verdictBeforeFailure'
    >,
    Partial<Judged>,
    Partial<Authorship> {
  kind: 'repository';
  /** `unproven` comes only from a check. */
  verdict: Verdict | 'unproven';
  /** For a check: why the verdict is `failed` or `unproven`. */
  reason?: string;
  job: JobKind;
  language: string;
  repository: RepoBase;
  existingTests?: 'keep' | 'update';
  /** Where the caller's own test files went. */
  callerTests?: string[];
  /** Evidence of version 0.1.0 has only `framework` and `command`. */
  plan?: Pick<TestPlan, 'framework' | 'command'> & Partial<TestPlan>;
  dependencies?: string;
  patch?: { file: string; sha256: string; files: string[] };
  /** The frozen files. Each hash is of the text in UTF-8, with LF line ends. */
  tests: { path: string; sha256: string }[];
  /** The tests that did not pass on the base and that the verdict rests on. */
  counted: string[];
  /** How the author changed its own tests after red had accepted them. */
  amendments?: { path: string; diff: string }[];
  targets?: Targets;
  /** The base holds no project, so the patch's own manifests say how it is tested. */
  newProject?: boolean;
  independent?: IndependentEvidence;
  failingOnBase: string[];
  runs: RepoEvidenceRun[];
  /** The runs that only confirm others: repeats, and the base's tests as they were on the new code. */
  confirmations?: RepoEvidenceRun[];
}

export function isRepoEvidence(value: unknown): value is RepoEvidence {
  return (value as Partial<RepoEvidence> | null | undefined)?.kind === 'repository';
}
