import type { KnownNames } from '../ports/project-runner';
import { nameOf } from './paths';

const LOCK_FILE = /[.-]lock(?:\.json|\.yaml)?$/;

export const isNamedAs = (
  known: KnownNames,
  kind: 'packages' | 'tests' | 'checkSettings',
  path: string,
): boolean => known.some((names) => names[kind]?.test(nameOf(path)));

export const projectFilesOf = (known: KnownNames): string[] =>
  known.flatMap(({ projects }) => projects);

export const decidesPackages = (known: KnownNames, path: string): boolean =>
  LOCK_FILE.test(path) ||
  projectFilesOf(known).includes(nameOf(path)) ||
  isNamedAs(known, 'packages', path);

const endingsOf = (known: KnownNames): [string, RegExp][] =>
  known.flatMap(({ languages }) => Object.entries(languages));

export const isSourceName = (known: KnownNames, path: string): boolean =>
  endingsOf(known).some(([, ending]) => ending.test(path));

/** The language of most of these files. */
export function mainLanguageOf(known: KnownNames, paths: string[]): string {
  const counts = endingsOf(known).map(([language, ending]) => ({
    language,
    count: paths.filter((path) => ending.test(path)).length,
  }));
  const [most] = counts.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count);
  return most?.language ?? 'unknown';
}
