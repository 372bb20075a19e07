import { bundled } from '../repo/pages-project';
import { patchOf } from '../repo/patches';
import { sendParams } from '../support/protocol-server';
import { deal } from './chance';
import { FIX, PROJECT, PROJECT_OPTIONS, PROJECT_REQUEST } from './project';

const PASSED = { state: 'COMPLETED', verdict: 'passed' };
const UNTESTED = { state: 'COMPLETED', verdict: 'untested' };

/** What each kind of task is sent with, and how it must end whatever is killed meanwhile. */
export const KINDS = {
  passes: { options: {}, ...PASSED },
  // A second candidate with the same fault would cast doubt on the test, and stop the repair.
  repaired: { options: { candidates: 1, sparcPhase: 'refinement' }, ...PASSED },
  designs: { options: { agentType: 'architect' }, ...UNTESTED },
  approved: { options: { agentType: 'architect', approve: ['pseudocode'] }, ...UNTESTED },
  canceled: { options: {}, state: 'CANCELED', verdict: undefined },
  fails: {
    options: { sparcPhase: 'refinement', candidates: 1, repairRounds: 0 },
    state: 'FAILED',
    verdict: 'failed',
  },
  agent: { options: { ...PROJECT_OPTIONS, sparcPhase: 'refinement' }, ...PASSED },
  check: { options: { ...PROJECT_OPTIONS, skill: 'check' }, ...PASSED },
  // These options are its children's.
  batch: { options: { sparcPhase: 'pseudocode' }, state: 'COMPLETED', verdict: undefined },
};

export type Kind = keyof typeof KINDS;

export const BATCH_ITEMS = 2;

const DECK = [...Object.keys(KINDS), 'agent'] as Kind[];

const filePart = (filename: string, content: string | Buffer) => ({
  filename,
  raw: Buffer.from(content).toString('base64'),
});
const REPOSITORY = filePart('repository.bundle', bundled(PROJECT)['repository.bundle']);
const PATCH = filePart('fix.patch', patchOf(FIX, PROJECT));

export const dealKind = (job: number) => deal(DECK, job, 'kind');

export const isOnRepository = (kind: Kind) => kind === 'agent' || kind === 'check';

/** The params of a send. */
export function requestOf(job: number, kind: Kind) {
  const wish = isOnRepository(kind)
    ? PROJECT_REQUEST
    : 'Write a TypeScript function that adds two numbers.';
  const text = `${wish} This is job ${job}.`;
  const files = kind === 'check' ? [REPOSITORY, PATCH] : kind === 'agent' ? [REPOSITORY] : [];
  return sendParams(text, KINDS[kind].options, { parts: [{ text }, ...files] });
}

export const jobIn = (prompt: string) => Number(/This is job (\d+)\./.exec(prompt)![1]);
