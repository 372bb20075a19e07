import ts from 'typescript';
import type { Signature } from '../syntax';
import { isFunctionValue, modifierOf, parseScript } from './tree';

function textBefore(node: ts.Node, end: number): string {
  return node.getSourceFile().text.slice(node.getStart(), end).trimEnd().replace(/;$/, '');
}

function headOf(node: ts.Node & { body?: ts.Node; initializer?: ts.Node }): string {
  const rest = node.body ?? node.initializer;
  return textBefore(node, rest?.pos ?? node.end).replace(/ ?=$/, '');
}

function classSignature(node: ts.ClassDeclaration): string {
  const members = node.members
    .filter((member) => member.name ?? ts.isConstructorDeclaration(member))
    .filter((member) => !modifierOf(member, ts.SyntaxKind.PrivateKeyword))
    .filter((member) => !member.name || !ts.isPrivateIdentifier(member.name))
    .map((member) => `\n  ${headOf(member)};`);
  const head = textBefore(node, node.members.pos);
  return members.length > 0 ? `${head}${members.join('')}\n}` : head.replace(/ ?\{$/, '');
}

export function signatures(code: string): Signature[] {
  return parseScript(code).statements.flatMap((node): Signature[] => {
    if (ts.isFunctionDeclaration(node) && node.name?.text) {
      const signature = headOf(node);
      return signature.includes('(') ? [{ name: node.name.text, signature }] : [];
    }
    if (ts.isClassDeclaration(node) && node.name?.text) {
      return [{ name: node.name.text, signature: classSignature(node) }];
    }
    if (!ts.isVariableStatement(node)) return [];
    const [{ name, type, initializer } = {}] = node.declarationList.declarations;
    if (!name || !ts.isIdentifier(name)) return [];
    const typeEnd = type && ts.isFunctionTypeNode(type) ? type.end : undefined;
    const end = typeEnd ?? (isFunctionValue(initializer) ? initializer.body.pos : undefined);
    if (end === undefined) return [];
    return [{ name: name.text, signature: textBefore(node, end).replace(/ ?=>$/, '') }];
  });
}
