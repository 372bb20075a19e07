import ts from 'typescript';
import { equalityChecks, withCallers, type TestScope } from '../checks';
import type { LocatedTest } from '../syntax';
import { bindingsFrom, isImplementation } from './imports';
import { testCallsOf } from './test-calls';
import { declaredBy, isFunctionValue, isReference, nodesOf, parseScript, pathOf } from './tree';
import { unboundReader } from './unbound-names';

/** The equality that `tolerateRounding` adds to a file. */
export const CLOSE_ASSERTION = 'assertCloseTo';

const EQUALITIES = new Set(['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual']);

export function isAssertModule(module: string): boolean {
  return /^(?:node:)?assert(?:\/strict)?$/.test(module);
}

/** Gives the `node:assert` method that a call uses, under whatever name it was imported. */
export function assertionReader(
  file: ts.SourceFile,
): (call: ts.CallExpression) => string | undefined {
  const bindings = bindingsFrom(file, isAssertModule);
  return (call) => {
    const [root = '', ...members] = pathOf(call.expression).split('.');
    const imported = bindings.get(root) ?? (root === 'assert' ? 'default' : undefined);
    if (imported === undefined) {
      return root !== 'console' && members[0] === 'assert' ? members[1] : undefined;
    }
    return members.at(-1) ?? (['default', 'strict', '*'].includes(imported) ? 'ok' : imported);
  };
}

/** The constants within a node that have one declaration and that no member access may change. */
export function constantsOf(nodes: readonly ts.Node[]): Map<string, ts.Expression> {
  const constants = new Map<string, ts.Expression>();
  const seen = new Set<string>();
  const unsure = new Set<string>();
  for (const node of nodes.filter(ts.isIdentifier)) {
    const { parent, text } = node;
    if (isReference(node)) {
      const isMember = ts.isPropertyAccessExpression(parent) && parent.name.text !== 'length';
      if (isMember || ts.isElementAccessExpression(parent)) unsure.add(text);
    } else if (
      ts.isVariableDeclaration(parent) ||
      ts.isParameter(parent) ||
      ts.isBindingElement(parent)
    ) {
      if (seen.has(text)) unsure.add(text);
      seen.add(text);
      const isConstant =
        ts.isVariableDeclaration(parent) && parent.parent.flags & ts.NodeFlags.Const;
      if (isConstant && parent.initializer) constants.set(text, parent.initializer);
    }
  }
  for (const name of unsure) constants.delete(name);
  return constants;
}

function namesIn(nodes: readonly ts.Node[]): string[] {
  return nodes.filter(isReference).map(({ text }) => text);
}

function calleeReader(file: ts.SourceFile): TestScope['calleeOf'] {
  const bindings = bindingsFrom(file, isImplementation);
  const local = new Set(nodesOf(file).flatMap(declaredBy));
  return (written) => {
    const [root = '', member, deeper] = written.split('.');
    const imported = bindings.get(root);
    if (imported === '*') return deeper ? undefined : member;
    if (member) return undefined;
    return imported ?? (bindings.size > 0 || local.has(root) ? undefined : root);
  };
}

export function locateTests(tests: string): LocatedTest[] {
  const file = parseScript(tests);
  const methodOf = assertionReader(file);
  const calleeOf = calleeReader(file);
  const unboundIn = unboundReader(nodesOf(file));
  const isEquality = (call: ts.CallExpression): boolean =>
    EQUALITIES.has(methodOf(call) ?? '') || pathOf(call.expression) === CLOSE_ASSERTION;
  const isAssertion = (node: ts.Node): boolean =>
    ts.isCallExpression(node) &&
    (methodOf(node) !== undefined || pathOf(node.expression) === 'expect');
  const helpers = nodesOf(file).flatMap((node) => {
    const isHelper =
      ts.isFunctionDeclaration(node) ||
      (ts.isVariableDeclaration(node) && isFunctionValue(node.initializer));
    if (!isHelper || !node.name) return [];
    const nodes = nodesOf(node);
    return [{ name: node.name.getText(), asserts: nodes.some(isAssertion), uses: namesIn(nodes) }];
  });
  const asserting = withCallers(helpers);
  return testCallsOf(file)
    .filter(({ isSuite }) => !isSuite)
    .map(({ call, name }) => {
      const nodes = nodesOf(call);
      const constants = constantsOf(nodes);
      const sourceOf = (variable: string): string | undefined => constants.get(variable)?.getText();
      const scope: TestScope = { language: 'typescript', sourceOf, calleeOf };
      const checks = nodes.filter(ts.isCallExpression).flatMap((assertion) => {
        const [left, right] = assertion.arguments;
        if (!left || !right || !isEquality(assertion)) return [];
        return equalityChecks(left.getText(), right.getText(), scope);
      });
      const asserts = nodes.some(isAssertion) || namesIn(nodes).some((used) => asserting.has(used));
      return {
        name,
        asserts,
        checks,
        unbound: unboundIn(nodes),
        source: call.getText(),
        start: call.getStart(),
        end: call.end,
      };
    });
}
