import { posix } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type { TestPlan } from '../../domain/ports/project-runner';
import { INSIDE } from '../places';
import { isOperator, joinWords, quote, splitCommands, type Word } from '../shell-words';
import { SCRIPTS } from './interpreter';

export type PythonFramework = 'pytest' | 'unittest';

export interface PythonStep {
  /** From the repository's root, which is ".". */
  folder: string;
  words: Word[];
  mustSucceed: boolean;
  /** Absent for a step that prepares, such as a build. */
  runner?: { framework: PythonFramework; variables: Word[]; options: Word[]; args: Word[] };
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
// These only find a program or measure its coverage, which a run does not need.
const WRAPPER = /^(?:env|exec|time|coverage run|(?:uv|poetry|pipenv|pdm|hatch) run) /;
const INSTALL = /^(?:(?:python\S* -m |uv )?pip3? install|(?:poetry|pdm|pipenv) install|uv sync) /;
/** Flags that would watch, stop at the first failure or rewrite snapshots. */
const DROPPED = /^(?:--|-f|--(?:looponfail|pdb|snapshot-update|failfast))$/;
const PYTEST_FLAGS =
  '--continue-on-collection-errors --maxfail=0 --tb=short -o cache_dir=/tmp/pytest-cache';

const nameOf = (word?: Word): string => posix.basename(word?.text ?? '');
const spoken = (words: Word[]): string =>
  `${[nameOf(words[0]), ...words.slice(1, 4).map(({ text }) => text)].join(' ')} `;

function asRunner(words: Word[]): PythonStep['runner'] {
  const start = words.findIndex(({ raw }) => !ASSIGNMENT.test(raw));
  const isProgram = (word: Word, at: number): boolean =>
    /^(?:python[\d.]*|py\.?test|unittest)$/.test(nameOf(word)) &&
    !/^--(?:with|extra|group|python)$/.test(words[at - 1]?.text ?? '');
  const from = WRAPPER.test(spoken(words.slice(start))) ? words.findIndex(isProgram) : start;
  const variables = words.slice(0, from).filter(({ raw }) => ASSIGNMENT.test(raw));
  const call = from < 0 ? [] : words.slice(from);
  const isPython = /^python[\d.]*$/.test(nameOf(call[0]));
  const isRunner = (word: Word, at: number): boolean =>
    /^(?:py\.?test|unittest)$/.test(nameOf(word)) &&
    (isPython ? call[at - 1]?.text === '-m' : at === 0);
  const at = call.findIndex(isRunner);
  if (at < 0) return undefined;
  const optionsEnd = isPython ? call.findIndex(({ text }) => text === '-m') : 0;
  const framework = nameOf(call[at]) === 'unittest' ? 'unittest' : 'pytest';
  return { framework, variables, options: call.slice(1, optionsEnd), args: call.slice(at + 1) };
}

/** A command's steps, up to its last test runner. There are none if it starts no runner of ours. */
export function stepsOf(directory: string, command: string): PythonStep[] {
  const steps: PythonStep[] = [];
  let folder = directory || '.';
  for (const { words, mustSucceed } of splitCommands(command)) {
    if (INSTALL.test(spoken(words))) continue;
    if (words[0]?.text === 'cd' && words[1]) {
      const to = words[1].text;
      folder = /^[/~]/.test(to) ? '..' : posix.join(folder, to, '.').replace(/\/$/, '');
      continue;
    }
    const end = words.findIndex(isOperator);
    const runner = asRunner(end < 0 ? words : words.slice(0, end));
    steps.push({ folder, words, mustSucceed, runner });
  }
  return steps.slice(0, steps.findLastIndex(({ runner }) => runner) + 1);
}

export const leavesRepository = ({ folder }: PythonStep): boolean => /^\.\.(?:\/|$)/.test(folder);

export function frameworkOf(directory: string, command: string): PythonFramework {
  const steps = stepsOf(directory, command);
  const framework = steps.at(-1)?.runner?.framework;
  if (framework && !steps.some(leavesRepository)) return framework;
  const reason = framework ? 'leaves the repository' : 'runs neither pytest nor unittest';
  throw new PermanentError(`The test command ${JSON.stringify(command.slice(0, 200))} ${reason}.`);
}

/** Where the tests are started. */
export function testFolder(directory: string, { command, testReport }: TestPlan): string {
  return (testReport ? undefined : stepsOf(directory, command).at(-1)?.folder) ?? directory;
}

/** The shell for the jail, and the names of the reports that its runners must write. */
export function scriptOf(steps: PythonStep[]): { script: string; reports: string[] } {
  const reports: string[] = [];
  const lines = steps.flatMap(({ folder, words, mustSucceed, runner }, at) => {
    const enter = `cd ${quote(posix.join(INSIDE.repo, folder))} || exit`;
    if (!runner) return [enter, `${joinWords(words)}${mustSucceed ? ' || exit' : ''}`];
    const { framework, variables, options, args } = runner;
    reports.push(`${at}.jsonl`);
    const line = [
      `SPARC_REPORT=${INSIDE.reports}/${at}.jsonl ${joinWords(variables)}`,
      `python ${joinWords(options)} ${SCRIPTS}/run_${framework}.py`,
      joinWords(args.filter(({ text }) => !DROPPED.test(text))),
      framework === 'pytest' ? PYTEST_FLAGS : '',
    ];
    return [enter, line.join(' ')];
  });
  return { script: lines.join('\n'), reports };
}
