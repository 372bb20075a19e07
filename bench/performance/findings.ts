import type { Rig } from './rig';

export interface Finding {
  measure: string;
  figure: string;
  target?: { text: string; met: boolean };
}

/** Throws if what it measured gave a wrong answer. A missed target is a finding. */
export type Row = (rig: Rig) => AsyncIterable<Finding>;

export const times = (ratio: number): string => `${ratio.toFixed(2)}x`;
export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
export const millis = (ms: number): string => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
export const megabytes = (mb: number): string => `${Math.round(mb)} MB`;

export function atMost(limit: number, ratio: number): Finding['target'] {
  return { text: `at most ${limit}x`, met: ratio <= limit };
}

export function atLeast(limit: number, ratio: number): Finding['target'] {
  return { text: `at least ${limit}x`, met: ratio >= limit };
}

export function percentile(values: number[], share: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
  if (value === undefined) throw new Error('Nothing was measured.');
  return value;
}

export const median = (values: number[]): number => percentile(values, 0.5);
export const sum = (values: number[]): number => values.reduce((total, each) => total + each, 0);

/** Milliseconds on a clock that all processes of this machine share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = now();
  await work();
  return now() - started;
}

/** Runs `work` `count` times, `width` at once. */
export async function repeat(
  count: number,
  width: number,
  work: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}
