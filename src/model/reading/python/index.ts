import type { CallCheck } from '../../../domain/ports/author';
import { withoutComments } from '../../../syntax/bare-code';
import type { Node } from '../../../syntax/parse';
import { calleesOf } from '../checks';
import type { Outline, Signature, Syntax } from '../syntax';
import { IMPLEMENTATION, importedNames } from './imports';
import { dropUnfinishedTest, locateTests, removeTests, testFunctionsOf } from './locate-tests';
import { mendCode, mendTests } from './mend';
import { tolerateRounding } from './tolerance';
import {
  assignedName,
  bodyOf,
  callableName,
  definitionOf,
  isClass,
  isValid,
  readPython,
  statementsOf,
} from './tree';

/** A document may give a signature with no colon, which is no definition until it has one. */
const LACKS_COLON =
  /^[ \t]*(?:(?:async )?def \w+ ?\((?:[^()]|\([^()]*\))*\)(?: *->[^:#\n]+?)?|class \w+(?:\([^()]*\))?)(?=[ \t]*(?:#|$))/gm;

function outline(code: string): Outline {
  return readPython(code, (root) => {
    // Broken code may have lost its blocks, but not its indentation.
    const top = statementsOf(root).filter(
      (it) => it.startPosition.column <= root.startPosition.column,
    );
    const callables = top.flatMap((statement) => callableName(statement) ?? []);
    return {
      declared: [...callables, ...top.flatMap((statement) => assignedName(statement) ?? [])],
      callables,
      hasTests: testFunctionsOf(root).length > 0,
      parses: isValid(root),
    };
  });
}

/** A definition up to its colon. */
function headOf(statement: Node): string {
  const node = definitionOf(statement);
  const holder = node.childCount > 0 ? node : (node.parent ?? node);
  const colon = holder.children.find((it) => it.type === ':' && it.startIndex > node.startIndex);
  const [start, end] = [node, colon ?? node].map((it) => it.startIndex - holder.startIndex);
  return withoutComments(holder).slice(start, end).trimEnd();
}

function signatureOf(statement: Node): Signature[] {
  const name = callableName(statement);
  if (!name || !headOf(statement)) return [];
  const members = isClass(statement) ? statementsOf(bodyOf(statement)) : [];
  const methods = members.filter((member) => /^(?:__|[^_])/.test(callableName(member) ?? ''));
  const lines = methods.map((method) => `\n    ${headOf(method)}`).join('');
  return [{ name, signature: headOf(statement) + (lines && `:${lines}`) }];
}

function signatures(code: string): Signature[] {
  const defined = `${code.replace(LACKS_COLON, '$&:')}\n`;
  return readPython(defined, (root) => statementsOf(root).flatMap(signatureOf));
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
