import type { MemoryStore } from '../ports/memory-store';
import type { MemoryOptions } from './options';

const MOST_CONVENTIONS = 100;
const KEY_SHOWN = 60;

export interface StoredConventions {
  /** Each as `key: value`. */
  lines: string[];
  /** Tells the caller which were read. Absent if the request named no namespace. */
  report?: string;
  /** False if there were none, or too many. */
  isAsExpected: boolean;
}

/** Reads the conventions that a request names. From then on, those without a `ttl` never expire. */
export async function readConventions(
  memory: MemoryStore,
  options?: MemoryOptions,
): Promise<StoredConventions> {
  if (!options?.readConventions) return { lines: [], isAsExpected: true };
  await memory.useForConventions(options);
  const found = await memory.list(options, { source: 'caller', limit: MOST_CONVENTIONS + 1 });
  const entries = found.slice(0, MOST_CONVENTIONS);
  const place = `the namespace ${options.namespace}`;
  if (entries.length === 0) {
    return { lines: [], report: `No conventions were found in ${place}.`, isAsExpected: false };
  }
  const keys = entries.map(({ key }) => [...key].slice(0, KEY_SHOWN).join('')).join(', ');
  const isWhole = found.length === entries.length;
  return {
    lines: entries.map(
      ({ key, data }) => `${key}: ${typeof data === 'string' ? data : JSON.stringify(data)}`,
    ),
    report: isWhole
      ? `Conventions read from ${place}: ${keys}.`
      : `Only the first ${MOST_CONVENTIONS} conventions were read from ${place}: ${keys}.`,
    isAsExpected: isWhole,
  };
}
