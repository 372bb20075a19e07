import { deal } from './chance';

/** What each kind of task is sent with, and how it must end whatever is killed meanwhile. */
export const KINDS = {
  passes: { options: {}, state: 'COMPLETED', verdict: 'passed' },
  // A second candidate with the same fault would cast doubt on the test, and stop the repair.
  repaired: { options: { candidates: 1 }, state: 'COMPLETED', verdict: 'passed' },
  designs: { options: { agentType: 'architect' }, state: 'COMPLETED', verdict: 'untested' },
  approved: {
    options: { agentType: 'architect', approve: ['pseudocode'] },
    state: 'COMPLETED',
    verdict: 'untested',
  },
  canceled: { options: {}, state: 'CANCELED', verdict: undefined },
  fails: {
    options: { sparcPhase: 'refinement', candidates: 1, repairRounds: 0 },
    state: 'FAILED',
    verdict: 'failed',
  },
};

export type Kind = keyof typeof KINDS;

const DECK: Kind[] = [
  ...Array<Kind>(3).fill('passes'),
  ...Array<Kind>(2).fill('approved'),
  ...Array<Kind>(2).fill('designs'),
  'repaired',
  'canceled',
  'fails',
];

export const kindOf = (job: number) => deal(DECK, job, 'kind');

export const requestOf = (job: number) =>
  `Write a TypeScript function that adds two numbers. This is job ${job}.`;

export const jobIn = (prompt: string) => Number(/This is job (\d+)\./.exec(prompt)![1]);
