import { dialectOf } from '../domain/repo/paths';
import { literalOf } from './literals';
import { ancestorsOf, argumentsOf, fieldOf, partsOf } from './nodes';
import { grammarOf, withTree, type Node } from './parse';

export interface Import {
  /** As written: `../src/a.js`, `pkg.module`. */
  from: string;
  /** The values that it takes, as the other module exports them. A default import is `default`. */
  names: string[];
  statement: string;
}

const PYTHON_IMPORTS = ['import_statement', 'import_from_statement'];
const SCRIPT_IMPORTS = [
  'import_statement',
  'export_statement',
  'import_require_clause',
  'call_expression',
];

const isOfTypes = (node: Node): boolean => node.children.some(({ type }) => type === 'type');
const nameIn = (part: Node): string => (fieldOf(part, 'name', 'key', 'left') ?? part).text;

function namesTaken(node: Node): string[] {
  if (node.type === 'call_expression') {
    const holder = ancestorsOf(node).find(({ type }) => type !== 'await_expression');
    const target = fieldOf(holder, 'name', 'left');
    const parts = target?.type === 'object_pattern' ? partsOf(target) : [];
    return parts.filter(({ type }) => type !== 'rest_pattern').map(nameIn);
  }
  if (isOfTypes(node)) return [];
  const clause = node.descendantsOfType('import_clause').flatMap(partsOf);
  const listed = node.descendantsOfType(['import_specifier', 'export_specifier']);
  return [
    ...clause.filter(({ type }) => type === 'identifier').map(() => 'default'),
    ...listed.filter((part) => !isOfTypes(part)).map(nameIn),
  ];
}

function scriptImport(node: Node): Import[] {
  const isLoad = ['require', 'import'].includes(fieldOf(node, 'function')?.text ?? '');
  const source = isLoad ? argumentsOf(node)[0] : fieldOf(node, 'source');
  const from = source && literalOf(source);
  if (typeof from !== 'string') return [];
  const whole = [node, ...ancestorsOf(node)].find(({ type }) =>
    /(?:statement|declaration)$/.test(type),
  );
  return [{ from, names: namesTaken(node), statement: (whole ?? node).text }];
}

function pythonImports(node: Node): Import[] {
  const from = fieldOf(node, 'module_name')?.text;
  const names = node.childrenForFieldName('name').map(nameIn);
  if (from) return [{ from, names, statement: node.text }];
  return names.map((module) => ({ from: module, names: [], statement: node.text }));
}

/** What a script or a Python file imports. */
export async function importsInFile(path: string, text: string): Promise<Import[]> {
  const grammar = dialectOf(path) && grammarOf(path);
  if (!grammar || grammar === 'go') return [];
  return withTree(grammar, text, (root) =>
    grammar === 'python'
      ? root.descendantsOfType(PYTHON_IMPORTS).flatMap(pythonImports)
      : root.descendantsOfType(SCRIPT_IMPORTS).flatMap(scriptImport),
  );
}
