import type { CallCheck } from '../../../domain/ports/author';
import { calleesOf } from '../checks';
import type { Outline, Signature, Syntax } from '../syntax';
import { IMPLEMENTATION, importedNames } from './imports';
import { dropUnfinishedTest, locateTests, removeTests, testFunctionsOf } from './locate-tests';
import { mendCode, mendTests } from './mend';
import {
  assignedName,
  callableName,
  flatten,
  isWhole,
  parse,
  splitAt,
  type Statement,
} from './statements';
import { tolerateRounding } from './tolerance';

function outline(code: string): Outline {
  const top = parse(code);
  const callables = top.flatMap((statement) => callableName(statement) ?? []);
  return {
    declared: [...callables, ...top.flatMap((statement) => assignedName(statement) ?? [])],
    callables,
    hasTests: testFunctionsOf(top).length > 0,
    parses: flatten(top).every(isWhole),
  };
}

function headOf(statement: Statement): string {
  return splitAt(statement, /:/)[0]?.text.trimEnd() ?? '';
}

function signatures(code: string): Signature[] {
  return parse(code).flatMap((statement) => {
    const name = callableName(statement);
    if (!name) return [];
    const methods = statement.shape.startsWith('class ')
      ? statement.body.filter((line) => /^(?:__|[^_])/.test(callableName(line) ?? ''))
      : [];
    const lines = methods.map((method) => `\n    ${headOf(method)}`).join('');
    return [{ name, signature: headOf(statement) + (lines && `:${lines}`) }];
  });
}

function writeTests(checks: readonly CallCheck[]): string {
  const tests = checks.map(({ call, expected }, index) => {
    const words =
      call
        .match(/[A-Za-z\d]+/g)
        ?.join('_')
        .slice(0, 60) ?? '';
    return `\n\ndef test_example_${index + 1}_${words}():\n    assert ${call} == ${expected}\n`;
  });
  const header = `from ${IMPLEMENTATION} import ${calleesOf(checks).join(', ')}\n`;
  return tolerateRounding(header + tests.join(''));
}

export const python: Syntax = {
  labels: /^(?:py|python\d?|pytest|text|plaintext|code)$/,
  opening: /^\s*(?:(?:async )?def \w|class \w+ *[:(]|import \w|from [\w.]+ import |@\w|\w+ = |""")/,
  functionKeyword: 'def',
  outline,
  mendCode,
  mendTests,
  dropUnfinishedTest,
  importedNames,
  locateTests,
  removeTests,
  signatures,
  writeTests,
};
