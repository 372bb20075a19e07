import type { Assignment, Brief, CallCheck } from '../../domain/ports/author';
import { declaredInterface, exampleCallees, findExamples, importedNames } from '../reading';
import { fence } from './background';

/** What is known so far of the code to be written. */
export interface PlannedCode {
  /** What the module must export; empty while that is open. */
  names: string[];
  /** Set when the task is one function: its name, and the request's names for its parameters. */
  single?: { name?: string; parameters?: string };
  examples: CallCheck[];
}

const NAMED_FUNCTION =
  /\b(?:function|def|const) +(?:(?:called|named) +`?([A-Za-z_$][\w$]*)|`?([A-Za-z_$][\w$]*)(?:\(|<| = \())/;

export function examplesIn({
  language,
  request,
  guidance = [],
}: Pick<Brief, 'language' | 'request'> & { guidance?: string[] }): CallCheck[] {
  return [request, ...guidance]
    .map((text) => findExamples(language, text, exampleCallees(language, text)))
    .reduce((earlier, later) => [
      ...earlier.filter(({ call }) => !later.some((it) => it.call === call)),
      ...later,
    ])
    .map(({ call, expected }) => ({ call, expected }));
}

function requestedNames({ language, request, callerTests, earlierCode }: Brief): string[] {
  const required = [
    ...callerTests.flatMap(({ text }) => importedNames(language, text)),
    ...exampleCallees(language, request),
  ];
  const named = NAMED_FUNCTION.exec(request);
  const name = named?.[1] ?? named?.[2];
  if (name) required.push(name);
  if (required.length > 0 || !earlierCode) return required;
  return declaredInterface(language, fence(earlierCode, language)).names;
}

function parametersIn(request: string, name: string | undefined): string | undefined {
  const calls = request.matchAll(
    /(?<![\w$])([\w$]+)(?: = )?\(([A-Za-z_]\w*(?:, ?[A-Za-z_]\w*)*)\)/g,
  );
  const [, , parameters] = [...calls].find(([, callee]) => callee === name) ?? [];
  return /\b(?:true|false|null|undefined|NaN)\b/.test(parameters ?? '') ? undefined : parameters;
}

export function subjectOf(brief: Brief, assignment: Assignment): PlannedCode {
  const { language, request, architecture = '' } = brief;
  const declared = declaredInterface(language, architecture);
  const tests = 'tests' in assignment ? assignment.tests : [];
  const names = [
    ...new Set(
      tests.length > 0
        ? tests.flatMap((file) => importedNames(language, file))
        : [...requestedNames(brief), ...declared.names],
    ),
  ];
  const [name] = names;
  const isSingle =
    brief.size === 'small' &&
    names.length <= 1 &&
    !/\b(?:a|the|typescript|javascript|python) class\b|\bfunctions\b/i.test(request) &&
    !declared.signatures.some((signature) => /\bclass\b/.test(signature));
  return {
    names,
    single: isSingle ? { name, parameters: parametersIn(request, name) } : undefined,
    examples: examplesIn(brief),
  };
}
