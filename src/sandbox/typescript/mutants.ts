import ts from 'typescript';
import type { ModuleMutant } from '../language-tools';
import { lineInFile, walk } from './syntax';

// Far more than any time limit lets run; it bounds the memory that a huge file can take.
const MAX_MUTANTS = 2000;

const bothWays = (...pairs: string[]): Map<string, string> =>
  new Map(
    pairs.flatMap((pair) => {
      const [one, other] = pair.split(' ') as [string, string];
      return [
        [one, other],
        [other, one],
      ];
    }),
  );

const OPERATORS = bothWays(
  '< <=',
  '> >=',
  '=== !==',
  '== !=',
  '+ -',
  '* /',
  '&& ||',
  '+= -=',
  '*= /=',
);
OPERATORS.set('%', '*');
const STEPS = bothWays('++ --');
const METHODS = bothWays(
  'min max',
  'floor ceil',
  'some every',
  'startsWith endsWith',
  'toLowerCase toUpperCase',
  'push unshift',
  'pop shift',
);

/** What could stand in the place of `node`. Each choice still parses. */
function replacementsFor(node: ts.Node): (string | undefined)[] {
  const { parent } = node;
  const isCondition =
    (ts.isIfStatement(parent) && parent.expression === node) ||
    (ts.isConditionalExpression(parent) && parent.condition === node);
  const conditions = isCondition ? ['true', 'false'] : [];
  return [...conditions, variantOf(node)];
}

function variantOf(node: ts.Node): string | undefined {
  if (node.kind === ts.SyntaxKind.TrueKeyword) return 'false';
  if (node.kind === ts.SyntaxKind.FalseKeyword) return 'true';
  if (ts.isNumericLiteral(node)) {
    const next = Number(node.text) + 1;
    return Number.isSafeInteger(next) && !ts.isPropertyAccessExpression(node.parent)
      ? String(next)
      : undefined;
  }
  if (ts.isBinaryExpression(node)) {
    const operator = OPERATORS.get(node.operatorToken.getText());
    return operator && `${node.left.getText()} ${operator} ${node.right.getText()}`;
  }
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    const operator = ts.tokenToString(node.operator) ?? '';
    const operand = node.operand.getText();
    if (operator === '!' || operator === '-') return ` ${operand}`;
    const step = STEPS.get(operator);
    return step && (ts.isPrefixUnaryExpression(node) ? ` ${step}${operand}` : operand + step);
  }
  if (ts.isPropertyAccessExpression(node) && ts.isCallExpression(node.parent)) {
    const method = METHODS.get(node.name.text);
    return method && node.getText().slice(0, -node.name.text.length) + method;
  }
  if (ts.isReturnStatement(node) && node.expression) return 'return undefined;';
  return undefined;
}

/** Small faults of the kinds that people make: a boundary, a sign, a branch, an off-by-one. */
export function mutantsOf(file: ts.SourceFile): ModuleMutant[] {
  const mutants: ModuleMutant[] = [];
  const visit = (node: ts.Node): boolean => {
    // Types do not run, and the wording of an error is not behaviour that tests must pin.
    if (ts.isTypeNode(node) || ts.isThrowStatement(node)) return false;
    for (const replacement of new Set(replacementsFor(node))) {
      if (replacement === undefined || replacement === node.getText()) continue;
      const start = node.getStart();
      mutants.push({ line: lineInFile(file, start), start, end: node.end, replacement });
    }
    return mutants.length < MAX_MUTANTS;
  };
  for (const statement of file.statements) walk(statement, visit);
  return mutants;
}
