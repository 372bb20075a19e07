import { linesOf, locate } from '../../src/domain/batch/findings';
import type { Analysis } from '../../src/domain/batch/results';
import { numbered, readReview, reviewGuidance } from '../../src/domain/batch/review';
import type { ArtifactHashes, TextRef } from '../../src/domain/content';
import type { Brief } from '../../src/domain/ports/author';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import { summarize } from '../../src/domain/sparc/verdict';
import { decodeText } from '../../src/domain/text-decoding';
import { whileHeartbeating } from '../heartbeat';
import type { SparcDependencies } from '../dependencies';
import type { StoredDraft } from '../model/drafting';
import { TaskFiles } from '../task/task-files';
import { type DeliveredWork, readDelivery, unsuitable } from './delivery';
import { measureDelivery } from './measuring';
import type { OnSandboxQueue, Quick } from '../queues';

export interface MeasuredTask {
  /** For the review: the artifacts with numbered lines, and what was measured. */
  brief: Brief<TextRef>;
  /** The stored `Unreviewed`. */
  hash: string;
}

export interface AnalysisActivities {
  measureTask(taskId: string, options: { remeasure: boolean }): OnSandboxQueue<MeasuredTask>;
  /** Gives the hash of the finished `Analysis`. */
  addReview(hash: string, review: StoredDraft): Quick<string>;
}

interface Unreviewed {
  analysis: Analysis;
  /** A running batch has stored it under this name. */
  workspace: ArtifactHashes;
}

const MOST_FILES = 30;

/** The code and its tests first. The evidence is told in a few sentences instead. */
function filesToReview({ hashes, code, suites, evidence }: DeliveredWork): [string, string][] {
  const tested = [...(code ? [code] : []), ...suites].map(({ file, hash }) => [file, hash]);
  const first = new Map(tested as [string, string][]);
  const rest = Object.entries(hashes).filter(
    ([name, hash]) =>
      !first.has(name) && hash !== code?.hash && !(evidence && name === EVIDENCE_FILE),
  );
  return [...first, ...rest];
}

/** Leaves out what is not text. */
async function readLines(
  files: TaskFiles,
  entries: [string, string][],
): Promise<Map<string, string[]>> {
  const lines = new Map<string, string[]>();
  for (const [name, hash] of entries) {
    const text = decodeText(await files.readBytes(hash));
    if (text !== undefined) lines.set(name, linesOf(text));
  }
  return lines;
}

export function createAnalysisActivities(deps: SparcDependencies): AnalysisActivities {
  const { store } = deps;
  return {
    measureTask: (taskId, { remeasure }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const delivery = await readDelivery(store, files, taskId);
        const { code, evidence } = delivery;
        const entries = filesToReview(delivery);
        const lines = await readLines(files, entries.slice(0, MOST_FILES));
        if (lines.size === 0) throw unsuitable(`Task ${taskId} has no text artifact to analyse.`);

        const record = remeasure ? undefined : evidence;
        const { measured = null, claims = [] } = code
          ? await measureDelivery(deps, files, { delivery, stored: code, record }, signal)
          : {};
        // A compiler may point just past the last line.
        const findings = claims.flatMap((claim) => {
          const line = Math.min(claim.line, lines.get(claim.file)?.length ?? 0);
          return locate({ ...claim, line }, lines) ?? [];
        });
        const unread = entries.filter(([name]) => !lines.has(name)).map(([name]) => name);
        const notices = [
          ...delivery.disputed.map((test) => `The task set "${test}" aside, so it was not run.`),
          ...(unread.length > 0
            ? [`Not reviewed, being binary or past the first ${MOST_FILES}: ${unread.join(', ')}.`]
            : []),
        ];
        const reviewed = [...lines.keys()];
        const unreviewed: Unreviewed = {
          analysis: { taskId, measured, findings, remarks: [], reviewed, notices },
          workspace: Object.fromEntries(entries.filter(([name]) => lines.has(name))),
        };

        const keep = async (text: string): Promise<TextRef> => ({ hash: await files.put(text) });
        const attachments = await Promise.all(
          [...lines].map(async ([name, text]) => ({ name, text: await keep(numbered(text)) })),
        );
        const guidance = [
          ...(evidence ? [`Its ${EVIDENCE_FILE} says: ${summarize(evidence)}`] : []),
          reviewGuidance(measured, findings),
        ];
        return {
          brief: { ...delivery.brief, attachments, guidance: [await keep(guidance.join('\n'))] },
          hash: await files.putJson(unreviewed),
        };
      }),

    async addReview(hash, { content, notices }) {
      const files = await TaskFiles.open(store);
      const { analysis, workspace: hashes } = await files.readJson<Unreviewed>(hash);
      const lines = await readLines(files, Object.entries(hashes));
      const { findings, remarks } = readReview(await files.read(content.hash), lines);
      return files.putJson({
        ...analysis,
        findings: [...analysis.findings, ...findings],
        remarks,
        notices: [...analysis.notices, ...notices],
      } satisfies Analysis);
    },
  };
}
