import { fieldOf, partsOf, variablesIn } from '../../../syntax/nodes';
import { withTreeSync, type Node } from '../../../syntax/parse';
import type { Span } from '../syntax';

export const readPython = <Result>(code: string, read: (root: Node) => Result): Result =>
  withTreeSync('python', code, read);

/** Those of a module or a block. Where code is broken, its loose tokens stand among them. */
export function statementsOf(body: Node | undefined): Node[] {
  return (body?.children ?? []).flatMap((node) => {
    if (node.isError) return statementsOf(node);
    return node.isExtra || node.type === ';' ? [] : node;
  });
}

/** A function or class without its decorators. Any other statement is itself. */
export const definitionOf = (statement: Node): Node =>
  fieldOf(statement, 'definition') ?? statement;

export const bodyOf = (statement: Node): Node | undefined =>
  fieldOf(definitionOf(statement), 'body');

export const isClass = (statement: Node): boolean =>
  definitionOf(statement).type === 'class_definition';

export function callableName(statement: Node): string | undefined {
  const node = definitionOf(statement);
  // Of a definition that breaks off, the keyword and the name are left.
  if (node.type === 'def' || node.type === 'class')
    return node.nextSibling?.text.match(/^\w+$/)?.[0];
  return node.type.endsWith('_definition') ? fieldOf(node, 'name')?.text : undefined;
}

export function assignedName(statement: Node): string | undefined {
  const assignment = statement.type === 'expression_statement' ? statement.firstChild : statement;
  if (assignment?.type !== 'assignment' || !fieldOf(assignment, 'right')) return undefined;
  const target = fieldOf(assignment, 'left');
  return target?.type === 'identifier' ? target.text : undefined;
}

/** The variables that a node names, those in f-strings included. */
export function usedNames(node: Node): Set<string> {
  const keywords = new Set(node.descendantsOfType('keyword_argument').map((it) => it.startIndex));
  const variables = variablesIn(node).filter(({ startIndex }) => !keywords.has(startIndex));
  return new Set(variables.map(({ text }) => text));
}

/** A statement's whole lines. The comments after a block's last line are not a part of it. */
export function linesAround(code: string, statement: Node): Span {
  let last = statement;
  for (let inner; (inner = statementsOf(last).at(-1));) last = inner;
  return {
    start: statement.startIndex - statement.startPosition.column,
    end: code.indexOf('\n', last.endIndex) + 1 || code.length,
  };
}

/** The same, with the blank lines that follow. */
export function linesWithGap(code: string, statement: Node): Span {
  const span = linesAround(code, statement);
  while (code[span.end] === '\n') span.end++;
  return span;
}

function isSoundBlock(block: Node): boolean {
  const lines = partsOf(block).filter(
    ({ startPosition }, at, all) => startPosition.row !== all[at - 1]?.endPosition.row,
  );
  if (lines.length === 0) return block.type === 'module';
  const margin = lines[0]?.startPosition.column;
  return lines.every(
    (line) => line.startPosition.column === margin && !/^(?:-|\* )/.test(line.text),
  );
}

/** The grammar lets more pass: empty blocks, stray indents, Python 2, and so bullets and fences. */
export function isValid(root: Node): boolean {
  return (
    !root.hasError &&
    root.descendantsOfType(['module', 'block']).every(isSoundBlock) &&
    !root.descendantsOfType('string_start').some(({ text }) => text.endsWith('`')) &&
    root.descendantsOfType(['print_statement', 'exec_statement']).length === 0
  );
}
