import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Files } from '../../../domain/ports/repo';
import { INSIDE } from '../../places';
import { isIn, pathsOf } from '../../repo-files';
import { literal, type Word } from '../../shell-words';
import { isScript, isTestByName } from '../file-names';
import { filesNamedBy } from './configuration';
import type { FrameworkCall } from '../commands/programs';

/** The files that `node --test` finds by itself. */
export const isFoundByNode = (path: string): boolean =>
  isScript(path) &&
  (/(?:^|\/)test\//.test(path) || (isTestByName(path) && !/spec(?:-d)?\.\w+$/.test(path)));

/**
 * The runner's arguments for a run of just these files, among those that it would run anyway.
 * Undefined if it would run none of them. Jest, mocha and AVA choose their files as usual, and our
 * hooks then leave out those that `SPARC_ONLY` does not list.
 */
export function narrowed(
  tested: Files,
  folder: string,
  call: FrameworkCall,
  only: string[],
  isBuilt: boolean,
): Word[] | undefined {
  const { framework, args } = call;
  const named = filesNamedBy(call);
  const patterns = named.map(({ text }) => posix.join(folder, text).replace(/\/$/, ''));
  const reachesOut = args.some(({ text }) => text.includes('..'));
  const near = only.filter((path) => reachesOut || isIn(folder, path));
  if (near.length === 0) return undefined;
  if (framework === 'jest') return [...args, literal(`--filter=${INSIDE.runner}/jest-filter.cjs`)];
  if (framework === 'mocha' || framework === 'ava') return args;
  // Only the shell knows what these come to.
  if (named.some(({ raw }) => /[$`]/.test(raw))) return args;

  const others = args.filter((word) => !named.includes(word));
  const isGlobbed = patterns.length > 0 ? picomatch(patterns, { dot: true }) : () => false;
  if (framework === 'vitest') {
    const isChosen = (path: string): boolean =>
      named.length === 0 ||
      isGlobbed(path) ||
      patterns.some((at) => isIn(at, path)) ||
      named.some(({ text }) =>
        path.toLowerCase().includes(text.replace(/^\.\//, '').toLowerCase()),
      );
    const files = near.filter(isChosen).map((path) => literal(posix.join(INSIDE.repo, path)));
    const verbs = /^(?:run|watch|dev)$/.test(others[0]?.text ?? '') ? 1 : 0;
    return files.length > 0 ? others.toSpliced(verbs, 0, ...files) : undefined;
  }

  const isChosen = (path: string): boolean => {
    if (named.length === 0) return isFoundByNode(posix.relative(`/${folder}`, `/${path}`));
    return isGlobbed(path) || patterns.some((at) => isIn(at, path) && isFoundByNode(path));
  };
  // The runner is given what the build makes, and which output is whose we cannot tell.
  const runsOutput =
    named.length === 0
      ? near.some((path) => /\.[cm]?tsx?$/.test(path))
      : !pathsOf(tested).some(isChosen);
  if (isBuilt && runsOutput) return args;
  const files = near.filter(isChosen).map((path) => literal(posix.join(INSIDE.repo, path)));
  return files.length > 0 ? [...others, ...files] : undefined;
}
