import ts from 'typescript';
import { applyEdits } from '../edits';
import { holdsFraction, isWholeFromFractions, mustBeExact, TOLERANCE } from '../fractions';
import { assertionReader, CLOSE_ASSERTION, constantsOf } from './locate-tests';
import { testCallsOf } from './test-calls';
import { nodesOf, parseScript, pathOf, replacement } from './tree';

// It is part of the file, so that a plain test runner judges as the sandbox does.
const HELPER = `
/** Like deepStrictEqual, but numbers may differ by a rounding error. */
function ${CLOSE_ASSERTION}(actual, expected, ...message) {
  const snap = (a, b) => {
    if (typeof a === 'number' && Number.isFinite(b)) {
      const reach = Number.isInteger(a) && Number.isInteger(b) ? 0 : Math.abs(b) * ${TOLERANCE.relative};
      return Math.abs(a - b) <= Math.max(reach, ${TOLERANCE.absolute}) ? b : a;
    }
    if (Array.isArray(a)) return a.map((item, index) => snap(item, b?.[index]));
    if (a?.constructor?.name !== 'Object') return a;
    return Object.fromEntries(Object.entries(a).map(([key, item]) => [key, snap(item, b?.[key])]));
  };
  assert.deepStrictEqual(snap(actual, expected), expected, ...message);
}
`;

/** The numbers, the divisions and the uses of `Math` in an expression. */
function arithmeticOf(node: ts.Node): string {
  return nodesOf(node)
    .map((part) => {
      if (ts.isNumericLiteral(part) || part.kind === ts.SyntaxKind.SlashToken)
        return part.getText();
      return ts.isPropertyAccessExpression(part) ? pathOf(part) : '';
    })
    .join(' ');
}

const isCall = (node: ts.Node): boolean =>
  ts.isCallOrNewExpression(node) && !pathOf(node.expression).startsWith('Math.');

const isStructure = (node: ts.Node): boolean =>
  ts.isArrayLiteralExpression(node) || ts.isObjectLiteralExpression(node);

function isInexact(actual: ts.Node, expected: ts.Node, isDeep: boolean): boolean {
  // Between objects, strictEqual asks for the very same one.
  if (nodesOf(expected).some(isCall) || (!isDeep && isStructure(expected))) return false;
  return (
    holdsFraction(arithmeticOf(expected)) ||
    isWholeFromFractions(expected.getText(), arithmeticOf(actual))
  );
}

/** Lets each equality that expects a fraction pass on a rounding error. */
export function tolerateRounding(tests: string): string {
  const hasHelper = tests.includes(HELPER);
  if (!hasHelper && tests.includes(CLOSE_ASSERTION)) return tests;
  const file = parseScript(tests);
  const methodOf = assertionReader(file);
  const edits = testCallsOf(file)
    .filter(({ call, isSuite }) => !isSuite && !mustBeExact(call.getText()))
    .flatMap(({ call: test }) => {
      const nodes = nodesOf(test);
      const constants = constantsOf(nodes);
      const resolve = (side: ts.Node): ts.Node =>
        (ts.isIdentifier(side) && constants.get(side.text)) || side;
      return nodes.filter(ts.isCallExpression).flatMap((call) => {
        const method = methodOf(call) ?? '';
        const [left, right] = call.arguments.map(resolve);
        if (!left || !right || !/^(?:(?:deepS|s)trictE|deepE|e)qual$/.test(method)) return [];
        const isDeep = method.startsWith('deep');
        return isInexact(left, right, isDeep) || isInexact(right, left, isDeep)
          ? [replacement(call.expression, CLOSE_ASSERTION)]
          : [];
      });
    });
  if (edits.length === 0) return tests;
  const tolerant = applyEdits(tests, edits);
  return hasHelper ? tolerant : `${tolerant.trimEnd()}\n${HELPER}`;
}
