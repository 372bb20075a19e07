import ts from 'typescript';
import type { Edit } from '../edits';

export function parseScript(code: string): ts.SourceFile {
  const read = (text: string): ts.SourceFile =>
    ts.createSourceFile(
      'reply.ts',
      text,
      { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone },
      true,
    );
  try {
    return read(code);
  } catch {
    // Nested past the parser's stack: it reads as a file with an error and no statements.
    return read(')');
  }
}

/** Where the syntax errors are. The public way to these needs a whole program, which is slow. */
export function errorPositions(file: ts.SourceFile): number[] {
  const { parseDiagnostics } = file as unknown as { parseDiagnostics: { start: number }[] };
  return parseDiagnostics.map(({ start }) => start).sort((a, b) => a - b);
}

/** The node and all within it, in source order. */
export function nodesOf(root: ts.Node): ts.Node[] {
  const nodes: ts.Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    nodes.push(node);
    const children: ts.Node[] = [];
    node.forEachChild((child) => void children.push(child));
    for (const child of children.reverse()) pending.push(child);
  }
  return nodes;
}

/** `a.b.c` for a chain of names, else the empty string. */
export function pathOf(node: ts.Node): string {
  let path = '';
  for (; ts.isPropertyAccessExpression(node); node = node.expression) {
    path = `.${node.name.text}${path}`;
  }
  return ts.isIdentifier(node) ? node.text + path : '';
}

export function modifierOf(node: ts.Node, kind: ts.SyntaxKind): ts.Modifier | undefined {
  return ts.canHaveModifiers(node)
    ? ts.getModifiers(node)?.find((m) => m.kind === kind)
    : undefined;
}

export function isFunctionValue(node?: ts.Node): node is ts.ArrowFunction | ts.FunctionExpression {
  return node !== undefined && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));
}

function boundNames(name: ts.BindingName): string[] {
  if (ts.isIdentifier(name)) return [name.text];
  return name.elements.flatMap((part) => (ts.isBindingElement(part) ? boundNames(part.name) : []));
}

/** The values that a statement declares, imports aside. */
export function declaredBy(node: ts.Node): string[] {
  if (ts.isVariableStatement(node)) {
    return node.declarationList.declarations.flatMap(({ name }) => boundNames(name));
  }
  const isNamed =
    ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node) || ts.isEnumDeclaration(node);
  return isNamed && node.name?.text ? [node.name.text] : [];
}

export function declaresCallable(node: ts.Node): boolean {
  if (!ts.isVariableStatement(node))
    return ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node);
  return node.declarationList.declarations.some(
    ({ initializer }) =>
      initializer && (isFunctionValue(initializer) || ts.isClassExpression(initializer)),
  );
}

export function isReference(node: ts.Node): node is ts.Identifier {
  if (!ts.isIdentifier(node)) return false;
  const parent = node.parent as ts.Node & { name?: ts.Node };
  return (
    parent.name !== node || ts.isShorthandPropertyAssignment(parent) || ts.isExportSpecifier(parent)
  );
}

/** The names that a node uses and that no scope within it declares. */
export function freeNames(root: ts.Node): Set<string> {
  const nodes = nodesOf(root);
  const scopes = new Map<ts.Node | undefined, Set<string>>();
  const declare = (scope: ts.Node | undefined, names: string[]): void => {
    const known = scopes.get(scope) ?? new Set();
    for (const name of names) known.add(name);
    scopes.set(scope, known);
  };
  for (const node of nodes) {
    if (ts.isParameter(node)) declare(node.parent, boundNames(node.name));
    else if (ts.isVariableDeclaration(node)) {
      const owner = ts.isCatchClause(node.parent) ? node.parent : node.parent.parent;
      declare(ts.isVariableStatement(owner) ? owner.parent : owner, boundNames(node.name));
    } else if (
      ts.isImportClause(node) ||
      ts.isImportSpecifier(node) ||
      ts.isNamespaceImport(node)
    ) {
      declare(root, node.name ? [node.name.text] : []);
    } else if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node)) {
      declare(node.parent, declaredBy(node));
    }
  }
  scopes.delete(root.parent);
  // Only scopes are climbed, so that a long chain of calls or operators costs no more than its size.
  const outer = new Map<ts.Node, ts.Node | undefined>();
  const free = new Set<string>();
  for (const node of nodes) {
    outer.set(node, scopes.has(node.parent) ? node.parent : outer.get(node.parent));
    if (!isReference(node) || ts.isImportSpecifier(node.parent)) continue;
    let scope = outer.get(node);
    while (scope && !scopes.get(scope)?.has(node.text)) scope = outer.get(scope);
    if (!scope) free.add(node.text);
  }
  return free;
}

export function replacement(node: ts.Node, text: string): Edit {
  return { start: node.getStart(), end: node.end, text };
}

/** Removes a statement with the comments above it and beside it. */
export function removal(node: ts.Node): Edit {
  const { text } = node.getSourceFile();
  const pastComments = (at: number): number =>
    ts.getTrailingCommentRanges(text, at)?.at(-1)?.end ?? at;
  const start = node.pos === 0 ? 0 : pastComments(node.pos);
  return { start, end: pastComments(node.end), text: '' };
}
