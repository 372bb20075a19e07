import { posix } from 'node:path';
import picomatch from 'picomatch';
import { splitCommands, type Word } from '../../shell-words';
import { type Packages, withDependencies } from '../packages';
import { nameOf } from './programs';

/** A command that hands over to package scripts, such as `pnpm --filter api test`. */
export interface ScriptCall {
  /** `-C` and the like: the folder to start from. */
  from?: string;
  /** The members of the workspace that it is for. None means the nearest package. */
  filters: string[];
  /** Each is a script's name and its arguments. Names may be patterns, such as `test:*`. */
  scripts: Word[][];
  /** With no script of that name, Yarn and pnpm run the program. */
  orProgram?: boolean;
}

const ALL = '**';
const FILTER = /^(?:-F|--filter|--filter-prod|--workspace|--scope|--include|--from|--projects)$/;
const EXCLUSION = /^--(?:exclude|ignore)$/;
const FOLDER = /^(?:-C|--dir|--cwd|--prefix)$/;
const OTHER_WITH_VALUE =
  /^(?:-j|--(?:jobs|(?:workspace-)?concurrency|loglevel|reporter|max-parallel|npm-path|cache-dir|output-logs))$/;
const EVERY_MEMBER = /^(?:-r|--recursive|-ws|--workspaces)$/;

export function asScriptCall(words: Word[]): ScriptCall | undefined {
  const program = nameOf(words[0]);
  if (program === 'node' && words[1]?.text === '--run' && words[2]) {
    return { filters: [], scripts: [words.slice(2).filter(({ text }) => text !== '--')] };
  }
  if (/^(?:run-[sp]|npm-run-all2?)$/.test(program)) {
    const names = readOptions(program, words.slice(1), false).rest;
    return {
      filters: [],
      scripts: names.flatMap(({ text }) => splitCommands(text).map((one) => one.words)),
    };
  }
  if (!/^(?:npm|pnpm|yarn|turbo|lerna)$/.test(program)) return undefined;

  const isOrchestrator = program === 'turbo' || program === 'lerna';
  // Yarn and pnpm hand all that follows the script's name to the script.
  const stopsAtName = program === 'yarn' || program === 'pnpm';
  const call: ScriptCall = { filters: [], scripts: [], orProgram: stopsAtName };
  let isForAll = isOrchestrator;
  let rest = words.slice(1);
  let passed: Word[] = [];
  for (let isDone = false; !isDone;) {
    const options = readOptions(program, rest, stopsAtName);
    call.filters.push(...options.filters);
    call.from ??= options.from;
    isForAll ||= options.isForAll;
    [rest, passed] = [options.rest, [...passed, ...options.passed]];
    const verb = rest[0]?.text ?? '';
    if (program === 'yarn' && verb === 'workspace' && rest[1]) {
      call.filters.push(rest[1].text);
      rest = rest.slice(2);
    } else if (/^(?:workspaces|foreach|recursive|run|run-script|exec)$/.test(verb)) {
      isForAll ||= /^(?:workspaces|recursive)$/.test(verb);
      call.orProgram ||= verb === 'exec';
      rest = rest.slice(1);
    } else isDone = true;
  }
  const [name, ...args] = rest;
  if (!name) return undefined;
  if (isForAll && call.filters.length === 0) call.filters.push(ALL);
  const script = name.text === 't' && program !== 'yarn' ? { raw: 'test', text: 'test' } : name;
  const given = args[0]?.text === '--' ? args.slice(1) : args;
  call.scripts = isOrchestrator
    ? rest.map((task) => [task, ...passed])
    : [[script, ...given, ...passed]];
  return call;
}

interface Options extends Pick<ScriptCall, 'filters' | 'from'> {
  isForAll: boolean;
  rest: Word[];
  /** What follows `--`. */
  passed: Word[];
}

function readOptions(program: string, words: Word[], stopsAtName: boolean): Options {
  const options: Options = { filters: [], isForAll: false, rest: [], passed: [] };
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Word;
    if (word.text === '--') return { ...options, passed: words.slice(at + 1) };
    if (!word.text.startsWith('-')) {
      if (stopsAtName) return { ...options, rest: words.slice(at) };
      options.rest.push(word);
      continue;
    }
    const [, flag = '', attached] = /^([^=]*)(?:=(.*))?$/s.exec(word.text) ?? [];
    const value = (): string => attached ?? words[++at]?.text ?? '';
    if (FILTER.test(flag) || (flag === '-w' && program === 'npm')) options.filters.push(value());
    else if (EXCLUSION.test(flag)) options.filters.push(`!${value()}`);
    else if (FOLDER.test(flag)) options.from = value();
    else if (OTHER_WITH_VALUE.test(flag)) value();
    else if (EVERY_MEMBER.test(flag)) options.isForAll = true;
    else if (program === 'pnpm' && /^(?:-w|--workspace-root)$/.test(flag))
      options.filters.push('//');
  }
  return options;
}

/** The packages that filters choose, by name or folder, each after those that it needs. */
export function chosenBy(filters: string[], packages: Packages, from: string): string[] {
  const { root, manifests } = packages;
  const members = [...manifests.keys()].filter((folder) => folder !== root);
  const matching = (filter: string): string[] => {
    if (filter === '//') return [root];
    const [, dependents, selector = '', onlyOthers, dependencies] =
      /^(\.{3})?\^?\{?(.*?)\}?(\^)?(\.{3})?$/.exec(filter) ?? [];
    if (!selector) return [];
    const place = posix.join(from, selector, '.').replace(/\/$/, '');
    const isName = picomatch(selector, { bash: true });
    const isPlace = picomatch([place, `${place}/**`]);
    const named = members.filter((folder) => {
      const name = manifests.get(folder)?.name ?? '';
      return isName(name) || isName(posix.basename(name)) || isPlace(folder);
    });
    const needing = (folder: string): boolean =>
      withDependencies(packages, [folder]).some((other) => named.includes(other));
    return [
      ...(dependents ? members.filter(needing) : []),
      ...(dependencies ? withDependencies(packages, named) : named),
    ].filter((folder) => !onlyOthers || !named.includes(folder));
  };
  const wanted = filters.filter((filter) => !filter.startsWith('!'));
  const chosen = new Set(wanted.length > 0 ? wanted.flatMap(matching) : members);
  for (const filter of filters.filter((one) => one.startsWith('!'))) {
    for (const folder of matching(filter.slice(1))) chosen.delete(folder);
  }
  return withDependencies(packages, [...chosen]).filter((folder) => chosen.has(folder));
}

/** The scripts that a name means. In a pattern, `:` separates parts as `/` does in a path. */
export function scriptsNamed(pattern: string, names: string[]): string[] {
  if (!pattern.includes('*')) return names.filter((name) => name === pattern);
  const asPath = (name: string): string => name.replaceAll(':', '/');
  const isMatch = picomatch(asPath(pattern));
  return names.filter((name) => isMatch(asPath(name)));
}
