import { ApplicationFailure } from '@temporalio/common';
import { UNSUITABLE_FAILURE } from '../../src/domain/batch/results';
import { textOf, type ArtifactHashes, type TextRef } from '../../src/domain/content';
import type { Brief } from '../../src/domain/ports/author';
import type { Store } from '../../src/domain/ports/store';
import { codeFiles, EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { Evidence } from '../../src/domain/judge/evidence';
import { LANGUAGES, type Language } from '../../src/domain/language';
import { SPARC_WORKFLOW } from '../../src/domain/sparc/options';
import { sizeOf } from '../../src/domain/sparc/requirements';
import type { SuiteSource } from '../judge/module/freezing';
import type { TaskFiles } from '../task/task-files';

export interface StoredCode {
  file: string;
  hash: string;
}

/** What another task of the caller's has delivered. Blobs are the caller's, so hashes carry over. */
export interface DeliveredWork {
  hashes: ArtifactHashes;
  /** The task's request, and nothing else yet. */
  brief: Brief<TextRef>;
  code?: StoredCode;
  /** The suites that the task froze. */
  suites: SuiteSource[];
  disputed: string[];
  evidence?: Evidence;
}

function codeIn(hashes: ArtifactHashes): (StoredCode & { language: Language }) | undefined {
  return LANGUAGES.flatMap((language) => {
    const { final, implementation } = codeFiles(language);
    return [final, implementation].flatMap((file) => {
      const hash = hashes[file];
      return hash === undefined ? [] : [{ file, hash, language }];
    });
  })[0];
}

export async function readDelivery(
  { tasks }: Store,
  files: TaskFiles,
  taskId: string,
): Promise<DeliveredWork> {
  const { caller } = files.task;
  const task = await tasks.get(caller, taskId, { includeArtifacts: false, historyLength: 0 });
  const hashes = await tasks.artifactHashes(caller, taskId);
  const message = task && (await tasks.message(taskId));
  const request = message ? textOf(message) : '';
  // Another skill may mean something else by that name.
  const evidenceHash = task?.workflowType === SPARC_WORKFLOW && hashes[EVIDENCE_FILE];
  const evidence = evidenceHash ? await files.readJson<Evidence>(evidenceHash) : undefined;
  const found = codeIn(hashes);
  const judged = evidence?.code && { file: evidence.code.file, hash: evidence.code.sha256 };
  const code = evidence ? judged : found && { file: found.file, hash: found.hash };
  return {
    hashes,
    brief: {
      // A repository may be in any language.
      language:
        LANGUAGES.find((known) => known === evidence?.language) ?? found?.language ?? 'typescript',
      size: sizeOf(request),
      request: { hash: await files.put(request) },
      earlierRequests: [],
      attachments: [],
      callerTests: [],
      conventions: [],
      guidance: [],
    },
    code,
    suites: (evidence?.suites ?? []).map(({ suite, file, testsSha256 }) => ({
      kind: suite,
      file,
      hash: testsSha256,
    })),
    disputed: (evidence?.disputed ?? []).map(({ test }) => test),
    evidence,
  };
}

/** The operation does not apply to this item. */
export function unsuitable(message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, UNSUITABLE_FAILURE);
}
