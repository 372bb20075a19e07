import ts from 'typescript';
import type { CallCheck } from '../../../domain/ports/author';
import { calleesOf } from '../checks';
import type { Outline, Syntax } from '../syntax';
import { looseExportsOf, namedExportsOf } from './exports';
import { IMPLEMENTATION_PATH, importedNames, importOf } from './imports';
import { locateTests } from './locate-tests';
import { mendCode } from './mend-code';
import { mendTests } from './mend-tests';
import { signatures } from './signatures';
import { dropUnfinishedTest, removeTests, testCallsOf } from './test-calls';
import { tolerateRounding } from './tolerance';
import {
  declaredBy,
  declaresCallable,
  errorPositions,
  modifierOf,
  nodesOf,
  parseScript,
} from './tree';

function definedBy(node: ts.Statement): string[] {
  const isOnlySignature = ts.isFunctionDeclaration(node) && !node.body;
  if (isOnlySignature || importOf(node) || modifierOf(node, ts.SyntaxKind.DeclareKeyword))
    return [];
  const own = declaredBy(node);
  if (own.length > 0) return own;
  if (modifierOf(node, ts.SyntaxKind.DefaultKeyword)) return ['default'];
  const inPlace = looseExportsOf(node)?.filter(({ name, local }) => local !== name);
  if (inPlace) return inPlace.map(({ name }) => name);
  return / as /.test(node.getText()) ? namedExportsOf(node) : [];
}

function outline(code: string): Outline {
  const file = parseScript(code);
  // By chance a fence is valid JavaScript, a run of template strings; so is "Usage:", a label.
  const isProse = (node: ts.Node): boolean =>
    (ts.isNoSubstitutionTemplateLiteral(node) && code.startsWith('```', node.getStart())) ||
    (ts.isLabeledStatement(node) &&
      !ts.isIterationStatement(node.statement, false) &&
      node.parent === file);
  return {
    declared: [...new Set(file.statements.flatMap(definedBy))],
    callables: file.statements.filter(declaresCallable).flatMap(definedBy),
    hasTests: testCallsOf(file).length > 0,
    parses: errorPositions(file).length === 0 && !nodesOf(file).some(isProse),
  };
}

function writeTest({ call, expected }: CallCheck): string {
  const title = call.replace(/['\\]/g, '\\$&');
  return `\ntest('${title}', () => {\n  assert.deepStrictEqual(${call}, ${expected});\n});\n`;
}

function writeTests(checks: readonly CallCheck[]): string {
  const names = calleesOf(checks);
  const runner = names.includes('test') ? 'it' : 'test';
  const lines = [
    `import { ${runner} } from 'node:test';\n`,
    `import assert from 'node:assert';\n`,
    `import { ${names.join(', ')} } from '${IMPLEMENTATION_PATH}';\n`,
    ...checks.map((check) => writeTest(check).replace('test', runner)),
  ];
  return tolerateRounding(lines.join(''));
}

/** TypeScript and JavaScript, both read by the TypeScript parser. */
export const script: Syntax = {
  labels: /^(?:[cm]?[jt]sx?|javascript|typescript|node(?:js)?|text|plaintext|code)$/,
  opening:
    /^\s*(?:(?:async )?function[ *]|(?:const|let|var) +(?:[{[]|[\w$]+ *[=:;,])|(?:abstract )?class \w+ *(?:[{<]|extends|implements)|(?:interface|type|enum) \w+ *[{<=]|(?:import|export) |(?:module\.)?exports\b|(?:test|it|describe|suite)[.(]|\/[/*]|['"]use strict)/,
  functionKeyword: 'function',
  outline,
  mendCode,
  mendTests,
  dropUnfinishedTest,
  importedNames: (tests) => importedNames(parseScript(tests)),
  locateTests,
  removeTests,
  signatures,
  writeTests,
};
