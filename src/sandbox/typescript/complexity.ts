import ts from 'typescript';
import type { FunctionComplexity } from '../../domain/ports/sandbox';
import { lineInFile, walk } from './syntax';

const { SyntaxKind: Kind } = ts;

const DECISIONS = new Set([
  Kind.IfStatement,
  Kind.ConditionalExpression,
  Kind.CaseClause,
  Kind.CatchClause,
  Kind.ForStatement,
  Kind.ForInStatement,
  Kind.ForOfStatement,
  Kind.WhileStatement,
  Kind.DoStatement,
  Kind.AmpersandAmpersandToken,
  Kind.AmpersandAmpersandEqualsToken,
  Kind.BarBarToken,
  Kind.BarBarEqualsToken,
  Kind.QuestionQuestionToken,
  Kind.QuestionQuestionEqualsToken,
]);

function isFunction(node: ts.Node): boolean {
  return ts.isFunctionLike(node) && 'body' in node && node.body !== undefined;
}

function nameOf(node: ts.Node): string {
  const own = ts.isConstructorDeclaration(node)
    ? 'constructor'
    : ts.getNameOfDeclaration(node as ts.Declaration)?.getText();
  const name = own ?? (ts.isPropertyDeclaration(node.parent) ? node.parent.name.getText() : '');
  const owner = ts.isClassLike(node.parent) ? node.parent.name?.text : undefined;
  return [owner, name].filter(Boolean).join('.') || '(anonymous)';
}

export function complexityOf(file: ts.SourceFile): FunctionComplexity[] {
  const functions: FunctionComplexity[] = [];
  walk(file, (node) => {
    if (!isFunction(node)) return;
    let complexity = 1;
    walk(node, (inner) => {
      if (DECISIONS.has(inner.kind)) complexity++;
      return inner === node || !isFunction(inner);
    });
    functions.push({ name: nameOf(node), line: lineInFile(file, node.getStart()), complexity });
  });
  return functions;
}
