import { isBuiltin } from 'node:module';
import ts from 'typescript';
import { nodesOf, pathOf } from './tree';

export const IMPLEMENTATION_PATH = './implementation';

export interface ScriptBinding {
  /** An export's name, `default`, or `*` for the whole module. */
  imported: string;
  local: string;
  isType?: boolean;
}

/** An `import`, or a variable that a `require()` or an `await import()` fills. */
export interface ScriptImport {
  module: string;
  bindings: ScriptBinding[];
}

function fromDeclaration({
  importClause,
  moduleSpecifier,
}: ts.ImportDeclaration): ScriptImport | undefined {
  if (!ts.isStringLiteral(moduleSpecifier)) return undefined;
  const { name, namedBindings: named } = importClause ?? {};
  const isType = importClause?.phaseModifier === ts.SyntaxKind.TypeKeyword;
  const bindings: ScriptBinding[] = name ? [{ imported: 'default', local: name.text, isType }] : [];
  if (named && ts.isNamespaceImport(named)) {
    bindings.push({ imported: '*', local: named.name.text, isType });
  } else {
    for (const part of named?.elements ?? []) {
      const imported = (part.propertyName ?? part.name).text;
      bindings.push({ imported, local: part.name.text, isType: isType || part.isTypeOnly });
    }
  }
  return { module: moduleSpecifier.text, bindings };
}

function fromVariable({ name, initializer }: ts.VariableDeclaration): ScriptImport | undefined {
  if (!initializer) return undefined;
  const member = ts.isPropertyAccessExpression(initializer) ? initializer : undefined;
  const loaded = member?.expression ?? initializer;
  const call = ts.isAwaitExpression(loaded) ? loaded.expression : loaded;
  if (!ts.isCallExpression(call)) return undefined;
  const isDynamic = call !== loaded && call.expression.kind === ts.SyntaxKind.ImportKeyword;
  const [path] = call.arguments;
  if (!(isDynamic || pathOf(call.expression) === 'require')) return undefined;
  if (!path || !ts.isStringLiteralLike(path)) return undefined;
  if (ts.isIdentifier(name)) {
    const imported = member?.name.text ?? (isDynamic ? '*' : 'default');
    return { module: path.text, bindings: [{ imported, local: name.text }] };
  }
  if (!ts.isObjectBindingPattern(name)) return undefined;
  const isPlain = name.elements.every(
    (part) => ts.isIdentifier(part.name) && !part.dotDotDotToken && !part.initializer,
  );
  const bindings = name.elements.map((part) => ({
    imported: (part.propertyName ?? part.name).getText(),
    local: part.name.getText(),
  }));
  const module = member ? `${path.text}/${member.name.text}` : path.text;
  return isPlain && (!member || isBuiltin(module)) ? { module, bindings } : undefined;
}

export function importOf(node: ts.Node): ScriptImport | undefined {
  if (ts.isImportDeclaration(node)) return fromDeclaration(node);
  if (!ts.isVariableStatement(node)) return undefined;
  const [only, another] = node.declarationList.declarations;
  return only && !another ? fromVariable(only) : undefined;
}

export function printImport({ module, bindings }: ScriptImport): string {
  const clauses: string[] = [];
  const named: string[] = [];
  for (const { imported, local, isType } of bindings) {
    const type = isType ? 'type ' : '';
    if (imported === '*') clauses.push(`${type}* as ${local}`);
    else if (imported === 'default') clauses.push(type + local);
    else named.push(type + (imported === local ? local : `${imported} as ${local}`));
  }
  if (named.length > 0) clauses.push(`{ ${named.join(', ')} }`);
  return clauses.map((clause) => `import ${clause} from '${module}';`).join('\n');
}

export function isImplementation(module: string): boolean {
  return /^\.\/implementation(?:\.[cm]?[jt]s)?$/.test(module);
}

export function withNodePrefix(module: string): string {
  return isBuiltin(module) && !module.startsWith('node:') ? `node:${module}` : module;
}

/** What a file takes from the modules that match, by local name. */
export function bindingsFrom(
  file: ts.SourceFile,
  matches: (module: string) => boolean,
): Map<string, string> {
  const bindings = nodesOf(file).flatMap((node) => {
    const found = importOf(node);
    if (!found || !matches(found.module)) return [];
    return found.bindings.filter(({ isType }) => !isType);
  });
  return new Map(bindings.map(({ local, imported }) => [local, imported]));
}

export function importedNames(file: ts.SourceFile): string[] {
  const bindings = bindingsFrom(file, isImplementation);
  const names = [...bindings.values()].filter((name) => name !== '*');
  const isNamespace = (node?: ts.Node): boolean =>
    node !== undefined && ts.isIdentifier(node) && bindings.get(node.text) === '*';
  const asType = new Set<string | undefined>();
  const asValue = new Set<string | undefined>();
  for (const node of nodesOf(file)) {
    if (ts.isPropertyAccessExpression(node) && isNamespace(node.expression)) {
      names.push(node.name.text);
    } else if (ts.isElementAccessExpression(node) && isNamespace(node.expression)) {
      if (ts.isStringLiteralLike(node.argumentExpression)) names.push(node.argumentExpression.text);
    } else if (ts.isBindingElement(node) && isNamespace(node.parent.parent.initializer)) {
      names.push((node.propertyName ?? node.name).getText());
    } else if (ts.isIdentifier(node) && !ts.isImportSpecifier(node.parent)) {
      (ts.isTypeReferenceNode(node.parent) ? asType : asValue).add(bindings.get(node.text));
    }
  }
  return names.filter((name) => asValue.has(name) || !asType.has(name));
}
