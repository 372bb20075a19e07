import { isBuiltin } from 'node:module';
import ts from 'typescript';
import { applyEdits, insertion, type Edit } from '../edits';
import { withoutTrailingUsage, type StatementRole } from '../trailing-usage';
import { looseExportsOf, namedExportsOf } from './exports';
import { importOf, isImplementation, printImport, withNodePrefix } from './imports';
import {
  declaredBy,
  declaresCallable,
  freeNames,
  modifierOf,
  parseScript,
  removal,
  replacement,
} from './tree';

type Pass = (file: ts.SourceFile, names: readonly string[]) => Edit[];

const mendImports: Pass = (file) =>
  file.statements.flatMap((node) => {
    const found = importOf(node);
    if (found && isImplementation(found.module)) return [removal(node)];
    if (!found || !isBuiltin(found.module) || !/\brequire\(/.test(node.getText())) return [];
    return [replacement(node, printImport({ ...found, module: withNodePrefix(found.module) }))];
  });

const nameExports: Pass = (file, names) => {
  if (names.includes('default')) return [];
  const declared = new Set(file.statements.flatMap(declaredBy));
  const exported = new Set(file.statements.flatMap(namedExportsOf));
  const missing = names.filter((name) => !declared.has(name) && !exported.has(name));
  const nameForDefault = missing.length === 1 ? missing[0] : undefined;
  return file.statements.flatMap((node): Edit[] => {
    const keyword = modifierOf(node, ts.SyntaxKind.DefaultKeyword);
    if (keyword) {
      const [own] = declaredBy(node);
      if (!own && !nameForDefault) return [];
      const text = own ? '' : ` const ${nameForDefault} =`;
      return [{ start: keyword.pos, end: keyword.end, text }];
    }
    const loose = looseExportsOf(node);
    if (!loose) return [];
    const lines = loose.flatMap(({ name: given, local, source }) => {
      const name = given === 'default' ? nameForDefault : given;
      if (!name) return [`export default ${source};`];
      if (exported.has(name)) return [];
      exported.add(name);
      if (local) return [`export { ${local === name ? name : `${local} as ${name}`} };`];
      if (!declared.has(name)) return [`export const ${name} = ${source};`];
      return [`const ${name}Export = ${source};`, `export { ${name}Export as ${name} };`];
    });
    return [lines.length > 0 ? replacement(node, lines.join('\n')) : removal(node)];
  });
};

const addExports: Pass = (file, names) => {
  const exported = new Set(file.statements.flatMap(namedExportsOf));
  // A module that already exports something has chosen to keep the functions that it calls private.
  const kept = new Set(
    exported.size === 0 || names.length > 0
      ? []
      : file.statements.flatMap((node) =>
          [...freeNames(node)].filter((name) => !declaredBy(node).includes(name)),
        ),
  );
  const isWanted = (node: ts.Statement, name: string): boolean =>
    names.length > 0 ? names.includes(name) : declaresCallable(node) && !kept.has(name);
  return file.statements
    .filter((node) => !modifierOf(node, ts.SyntaxKind.ExportKeyword))
    .filter((node) => declaredBy(node).some((name) => !exported.has(name) && isWanted(node, name)))
    .map((node) => insertion(node.getStart(), 'export '));
};

function roleOf(node: ts.Statement): StatementRole {
  if (ts.isExportDeclaration(node) || ts.isEmptyStatement(node)) return 'neutral';
  const text = node.getText();
  if (/\b(?:process|Deno)\.exit\b|\bwhile ?\(|\bfor ?\(/.test(text)) return 'code';
  if (/^console\.(?:log|info|table|dir|debug)\(/.test(text)) return 'usage';
  // This guard would itself throw in an ES module.
  if (/^if ?\(require\.main ===? module\)/.test(text)) return 'usage';
  const isPrivate = !modifierOf(node, ts.SyntaxKind.ExportKeyword);
  return ts.isVariableStatement(node) && isPrivate && !declaresCallable(node) ? 'variable' : 'code';
}

const dropUsage: Pass = (file) =>
  withoutTrailingUsage(
    file.statements.map((node) => ({
      ...removal(node),
      role: roleOf(node),
      declares: declaredBy(node),
      uses: freeNames(node),
    })),
  );

export function mendCode(code: string, names: readonly string[]): string {
  return [mendImports, nameExports, addExports, dropUsage].reduce(
    (text, pass) => applyEdits(text, pass(parseScript(text), names)),
    code,
  );
}
