import ts from 'typescript';
import { declaredBy, modifierOf, pathOf } from './tree';

/** One thing that `module.exports` or `export default` hands out; `default` when it has no name. */
export interface LooseExport {
  name: string;
  /** The variable that holds it, when it is not written in place. */
  local?: string;
  source: string;
}

function looseExport(name: string, value: ts.Expression): LooseExport {
  const local = ts.isIdentifier(value) ? value.text : undefined;
  const ownName =
    ts.isFunctionExpression(value) || ts.isClassExpression(value) ? value.name?.text : local;
  return { name: name === 'default' ? (ownName ?? name) : name, local, source: value.getText() };
}

function membersOf(object: ts.ObjectLiteralExpression): LooseExport[] | undefined {
  const members = object.properties.flatMap((member): LooseExport[] => {
    if (!member.name || !ts.isIdentifier(member.name)) return [];
    const name = member.name.text;
    if (ts.isShorthandPropertyAssignment(member)) return [looseExport(name, member.name)];
    if (ts.isPropertyAssignment(member)) return [looseExport(name, member.initializer)];
    if (!ts.isMethodDeclaration(member)) return [];
    const prefix = modifierOf(member, ts.SyntaxKind.AsyncKeyword) ? 'async ' : '';
    const rest = member.getSourceFile().text.slice(member.name.end, member.end);
    return [{ name, source: `${prefix}function${member.asteriskToken ? '*' : ''} ${rest}` }];
  });
  return members.length === object.properties.length ? members : undefined;
}

export function looseExportsOf(node: ts.Statement): LooseExport[] | undefined {
  const whole = (value: ts.Expression): LooseExport[] | undefined =>
    ts.isObjectLiteralExpression(value) ? membersOf(value) : [looseExport('default', value)];
  if (ts.isExportAssignment(node)) return whole(node.expression);
  if (!ts.isExpressionStatement(node) || !ts.isBinaryExpression(node.expression)) return undefined;
  const { left, operatorToken, right } = node.expression;
  if (operatorToken.kind !== ts.SyntaxKind.EqualsToken) return undefined;
  const path = pathOf(left);
  if (path === 'module.exports') return whole(right);
  const name = /^(?:module\.)?exports\.([\w$]+)$/.exec(path)?.[1];
  return name ? [looseExport(name, right)] : undefined;
}

export function namedExportsOf(node: ts.Statement): string[] {
  if (ts.isExportDeclaration(node) && node.exportClause && ts.isNamedExports(node.exportClause)) {
    return node.exportClause.elements.map(({ name }) => name.text);
  }
  const isNamed =
    modifierOf(node, ts.SyntaxKind.ExportKeyword) &&
    !modifierOf(node, ts.SyntaxKind.DefaultKeyword);
  return isNamed ? declaredBy(node) : [];
}
