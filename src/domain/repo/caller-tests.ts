import type { KnownNames } from '../ports/project-runner';
import { isNamedAs, isSourceName } from './file-names';
import { belongsToTests, folderOf, isTestFile, joinPath, nameOf, stemOf } from './paths';

/** An attached file's name as a path from the root. One that would lie outside keeps only its last part. */
export function attachedPath(sent: string): string {
  const path = sent.trim().replaceAll('\\', '/');
  const isOutside = /^(?:[/~]|\w+:)/.test(path) || /(?:^|\/)(?:\.\.|\.git)\//i.test(path);
  return (!isOutside && joinPath('', path)) || nameOf(path);
}

/** Whether a file that comes with a repository task is code of the caller's tests. */
export function isAttachedTest(known: KnownNames, path: string): boolean {
  if (isTestFile(path) || isNamedAs(known, 'tests', path)) return true;
  return path.includes('/') && isSourceName(known, path) && belongsToTests(path);
}

export interface RepoLayout {
  paths: string[];
  known: KnownNames;
  /** The package to work in. */
  directory?: string;
  /** The test that is nearest to the request. */
  neighbour?: string;
}

/** Where a caller's test goes: to its path, else over its one namesake, else where its runner finds it. */
export function placeOfTest(name: string, text: string, layout: RepoLayout): string {
  if (name.includes('/')) return name;
  const { paths, known, directory = '', neighbour } = layout;
  const onlyOne = (wanted: string): string | undefined => {
    const found = paths.filter((path) => nameOf(path) === wanted);
    return found.length === 1 ? found[0] : undefined;
  };
  const within = (...folders: string[]): string => [...folders, name].filter(Boolean).join('/');
  const namesake = onlyOne(name);
  if (namesake) return namesake;

  if (name.endsWith('.java')) {
    const tested = onlyOne(`${stemOf(name).replace(/^Test|Test(?:s|Case)?$/, '')}.java`);
    const module = /^(.*?)(?:^|\/)src\/(?:main|test)\//.exec(tested ?? neighbour ?? '')?.[1];
    const declared = /^[ \t]*package\s+([\w.]+)\s*;/m.exec(text)?.[1] ?? '';
    return within(module ?? directory, 'src/test/java', ...declared.split('.'));
  }
  if (name.endsWith('.rs')) {
    const crate = /^(.*?)(?:^|\/)(?:src|tests)\//.exec(neighbour ?? '')?.[1];
    return within(crate ?? directory, 'tests');
  }
  if (name.endsWith('.go')) {
    const beside = onlyOne(name.replace(/_test\.go$/, '.go')) ?? neighbour;
    return within(beside ? folderOf(beside) : directory);
  }
  // The survey knows only some languages' tests. Any other goes beside one that its toolchain knows.
  const ofItsKind = known.filter(({ tests }) => tests?.test(name));
  const isPeer = (path: string): boolean =>
    path.startsWith(directory && `${directory}/`) && isNamedAs(ofItsKind, 'tests', path);
  const peer = paths.find(isPeer) ?? neighbour;
  if (peer) return within(folderOf(peer));
  return within(directory, name.endsWith('.py') ? 'tests' : 'test');
}
