import { createHash } from 'node:crypto';

function wholeNumber(name: string, usual: number, least: number) {
  const value = Number(process.env[name]?.trim() || usual);
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new Error(`${name} must be a whole number of at least ${least}.`);
}

export const SEED = wholeNumber('CHAOS_SEED', 1, 0);
export const TASKS = wholeNumber('CHAOS_TASKS', 200, 10);

/** From 0 up to 1. It follows from the seed and the labels, so timing cannot shift the draws. */
export function chance(...labels: unknown[]) {
  const digest = createHash('sha256').update(JSON.stringify([SEED, ...labels]));
  return digest.digest().readUInt32BE() / 2 ** 32;
}

export function pick<T>(items: readonly T[], ...labels: unknown[]) {
  return items[Math.floor(chance(...labels) * items.length)]!;
}

/** Deals the whole deck, shuffled, before any card comes again. */
export function deal<T>(deck: readonly T[], index: number, label: string) {
  const place = (card: number) => chance(label, Math.floor(index / deck.length), card);
  return deck[[...deck.keys()].sort((a, b) => place(a) - place(b))[index % deck.length]!]!;
}
