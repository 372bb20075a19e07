import { posix } from 'node:path';
import type { Files } from '../../domain/ports/repo';
import { isIn, textsOf } from '../repo-files';

export interface GoModule {
  name: string;
  folder: string;
  /** The modules that it requires, but for those that it replaces with a folder. */
  required: string[];
}

/** The go command passes over these folders, and over files that start with `.` or `_`. */
const UNSEEN = /(?:^|\/)(?:(?:vendor|testdata)\/|[._])/;

export const isGoCode = (path: string): boolean => path.endsWith('.go') && !UNSEEN.test(path);
export const isTestFile = (path: string): boolean => path.endsWith('_test.go') && isGoCode(path);
export const isModuleFile = (path: string): boolean =>
  /(?:^|\/)go\.(?:mod|sum|work|work\.sum)$/.test(path) && !/(?:^|\/)testdata\//.test(path);

/** Whether the import path `name` lies in `module`. */
export const provides = (module: string, name: string): boolean =>
  `${name}/`.startsWith(`${module}/`);
export const isStandard = (name: string): boolean => !/^[^/]*\./.test(name);

const captures = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, found = '']) => found);
const withoutComments = (text: string): string => text.replace(/\/\/.*/g, '');

/** All modules of the repository, the deepest first. */
export async function modulesIn(files: Files): Promise<GoModule[]> {
  const texts = await textsOf(files, (path) => isModuleFile(path) && path.endsWith('go.mod'));
  const modules = Object.entries(texts).map(([path, whole]): GoModule => {
    const text = withoutComments(whole);
    const replaced = captures(text, /^(?:replace)?[ \t]*(\S+)(?: v\S+)? => \.\.?(?:\/|$)/gm);
    const required = captures(text, /^(?:require)?[ \t]*"?([^\s"]+)"?[ \t]+v\d\S*[ \t]*$/gm);
    return {
      name: captures(text, /^[ \t]*module[ \t]+"?([^\s"]+)/gm)[0] ?? '',
      folder: posix.dirname(path),
      required: required.filter((name) => name !== 'retract' && !replaced.includes(name)),
    };
  });
  const depth = ({ folder }: GoModule): number => (folder === '.' ? 0 : folder.length);
  return modules.sort((a, b) => depth(b) - depth(a));
}

export const moduleOf = (modules: GoModule[], path: string): GoModule | undefined =>
  modules.find(({ folder }) => isIn(folder, path));

/** The folder of one of the repository's own packages. */
export function folderOf(modules: GoModule[], name: string): string | undefined {
  const [owner] = modules
    .filter((module) => provides(module.name, name))
    .sort((a, b) => b.name.length - a.name.length);
  return owner && posix.join(owner.folder, name.slice(owner.name.length));
}

/** The folders that the `go.work` in `folder` uses, from the root. None if there is no such file. */
export async function workspaceFolders(files: Files, folder: string): Promise<string[]> {
  const text = withoutComments((await files.readText(posix.join(folder, 'go.work'))) ?? '');
  return captures(text, /^[ \t]*use\b[ \t]*(\([^)]*\)|.+)/gm)
    .flatMap((list) => captures(list, /([^\s()"]+)/g))
    .map((used) => posix.join(folder, used, '.').replace(/\/$/, ''));
}

export function importsIn(source: string): string[] {
  const [head = ''] = source.split(/^(?:func|type|var|const)\b/m, 1);
  const code = head.replace(/\/\/.*|\/\*[^]*?(?:\*\/|$)/g, '');
  return captures(code, /["`]([a-z\d][\w./~+-]*)["`]/g);
}

/** What the files import, each once. */
export async function importsOf(files: Files, paths: string[]): Promise<string[]> {
  const found = new Set<string>();
  for (const path of paths.filter(isGoCode)) {
    for (const name of importsIn((await files.readText(path)) ?? '')) found.add(name);
  }
  return [...found].sort();
}

/** The functions of a file that `go test` runs. */
export const testsIn = (source: string): string[] =>
  captures(source, /^func ((?:Test|Example|Fuzz)[^\s(]*)\s*\((?![^)]*\*testing\.M\b)/gm);
