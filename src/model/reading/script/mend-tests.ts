import ts from 'typescript';
import { applyEdits, type Edit } from '../edits';
import { looseExportsOf } from './exports';
import { bindingsFrom, importOf, isImplementation } from './imports';
import { asNodeAssertion } from './jest-matchers';
import { assertionReader, constantsOf } from './locate-tests';
import { statementOf, testCallsOf } from './test-calls';
import { mendImports, withMissingImports } from './test-imports';
import { tolerateRounding } from './tolerance';
import {
  declaredBy,
  declaresCallable,
  freeNames,
  isReference,
  nodesOf,
  parseScript,
  pathOf,
  removal,
  replacement,
} from './tree';

type Pass = (file: ts.SourceFile, names: readonly string[]) => Edit[];

const STRICT = new Map([
  ['equal', 'strictEqual'],
  ['deepEqual', 'deepStrictEqual'],
  ['notEqual', 'notStrictEqual'],
  ['notDeepEqual', 'notDeepStrictEqual'],
]);
const DEEP = new Map([
  ['strictEqual', 'deepStrictEqual'],
  ['notStrictEqual', 'notDeepStrictEqual'],
]);

// Left in, a pasted implementation would be tested in place of the real one.
const dropImplementation: Pass = (file, names) => {
  const imported = bindingsFrom(file, isImplementation);
  const isOurs = (name: string): boolean => names.includes(name) || imported.has(name);
  const usesImport = (node: ts.Node): boolean =>
    !declaresCallable(node) && [...freeNames(node)].some((name) => imported.has(name));
  const pasted = nodesOf(file).filter((node) => {
    const declared = declaredBy(node);
    if (declared.length === 0 || !declared.every(isOurs) || importOf(node)) return false;
    return node.parent === file ? !usesImport(node) : declaresCallable(node);
  });
  const exports = file.statements.filter(
    (node) => looseExportsOf(node) ?? ts.isExportDeclaration(node),
  );
  return [...pasted, ...exports].map(removal);
};

const useNodeApi: Pass = (file) => {
  const hasOwnExpect = /\bexpect\b/.test(file.text) && !freeNames(file).has('expect');
  return nodesOf(file)
    .filter(ts.isCallExpression)
    .flatMap((call) => {
      const path = pathOf(call.expression);
      if (/^(?:test|it|describe|suite)\.only$/.test(path)) {
        return [replacement(call.expression, path.replace('.only', ''))];
      }
      // A failed console.assert only prints.
      if (path === 'console.assert') return [replacement(call.expression, 'assert.ok')];
      const assertion = hasOwnExpect ? undefined : asNodeAssertion(call);
      return assertion ? [replacement(call, assertion)] : [];
    });
};

const dropOnlyOption: Pass = (file) =>
  testCallsOf(file)
    .flatMap(({ call }) => call.arguments.filter(ts.isObjectLiteralExpression))
    .flatMap(({ properties }) => properties.filter(ts.isPropertyAssignment))
    .filter(({ name }) => name.getText() === 'only')
    .map(({ initializer }) => replacement(initializer, 'false'));

function isStructure(node?: ts.Node): boolean {
  return !!node && (ts.isArrayLiteralExpression(node) || ts.isObjectLiteralExpression(node));
}

/** The uses of constants that hold a fresh array or object and are used just once. */
function singleUseStructures(test: ts.Node): ts.Node[] {
  const nodes = nodesOf(test);
  const constants = constantsOf(nodes);
  const uses = new Map<string, ts.Node | undefined>();
  for (const node of nodes.filter(isReference)) {
    if (isStructure(constants.get(node.text)))
      uses.set(node.text, uses.has(node.text) ? undefined : node);
  }
  return [...uses.values()].filter((node) => node !== undefined);
}

const compareStrictly: Pass = (file) => {
  const methodOf = assertionReader(file);
  const strictRoots = bindingsFrom(file, (module) => module === 'node:assert/strict');
  const tests = testCallsOf(file).filter(({ isSuite }) => !isSuite);
  const fresh = new Set(tests.flatMap(({ call }) => singleUseStructures(call)));
  return nodesOf(file)
    .filter(ts.isCallExpression)
    .flatMap((call) => {
      const method = methodOf(call);
      if (!method) return [];
      const strict = STRICT.get(method) ?? method;
      const needsDeep = call.arguments
        .slice(0, 2)
        .some((side) => isStructure(side) || fresh.has(side));
      const right = (needsDeep && DEEP.get(strict)) || strict;
      const callee = call.expression;
      const isStrictAlready = strictRoots.has(pathOf(callee).split('.')[0] ?? '');
      if (right === (isStrictAlready ? strict : method)) return [];
      return ts.isPropertyAccessExpression(callee)
        ? [replacement(callee.name, right)]
        : [replacement(callee, `assert.${right}`)];
    });
};

const dropDuplicates: Pass = (file) => {
  const seen = new Set<string>();
  return testCallsOf(file).flatMap((test) => {
    const statement = statementOf(test);
    if (!statement) return [];
    const key = `${statement.parent.pos} ${test.call.getText()}`;
    if (seen.has(key)) return [removal(statement)];
    seen.add(key);
    return [];
  });
};

export function mendTests(tests: string, names: readonly string[]): string {
  let file = parseScript(tests);
  let text = tests;
  for (const pass of [
    mendImports,
    dropImplementation,
    useNodeApi,
    dropOnlyOption,
    compareStrictly,
    dropDuplicates,
  ]) {
    const edits = pass(file, names);
    if (edits.length === 0) continue;
    text = applyEdits(text, edits);
    file = parseScript(text);
  }
  return withMissingImports(tolerateRounding(text), names);
}
