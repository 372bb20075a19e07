import { withTree, type Grammar, type Node } from '../../syntax/parse';
import type { EditedFile, Hunk, Lines } from '../source/hunks';
import { mutantsIn, type Mutant, type Quote } from './mutants';

/** The faults that could be put into a hunk that changes what the code does. */
export interface HunkMutants {
  path: string;
  /** The whole file, with the patch. */
  text: string;
  undo?: Mutant;
  mutants: Mutant[];
}

/** What a line holds of code that runs. */
interface CodeLine {
  tokens: string[];
  /** How many blocks it lies in, where indentation alone tells. */
  depth: number;
  /** Those that start here, and could take a fault. */
  nodes: Node[];
  declares?: boolean;
}

// Far more than any budget lets run. They bound the time that a generated file can take.
const [MOST_LINES_OF_A_HUNK, MOST_NODES_ON_A_LINE] = [500, 200];

// These match the grammars' names for their nodes.
const NEVER_RUNS =
  /comment$|^(?:import|future_import|use|using|package)_|^(?:type|type_annotation|type_arguments|type_parameters|type_alias_\w+|interface_declaration|function_signature|ambient_declaration|line_continuation)$/;
/** The wording of an error, or of an annotation, is not what tests must pin. */
const TAKES_NO_FAULT =
  /^(?:throw|raise|assert)_statement$|annotation$|^(?:attribute_item|decorator)$/;
const DECLARATION =
  /^(?:function|method|class|decorated|constructor|type|struct|impl|enum)_(?:definition|declaration|item)$/;
const BINDS_OPERANDS =
  /binary|operator$|unary|member|attribute|selector|field_|ternary|conditional/;
const PUNCTUATION = new Set([',', ';', '"', "'", 'string_start', 'string_end']);

function neverRuns(node: Node, grammar: Grammar): boolean {
  if (!node.isNamed) return false;
  if (NEVER_RUNS.test(node.type)) return true;
  if (grammar !== 'python') return false;
  if (node.type === 'expression_statement') return node.firstChild?.type === 'string';
  const condition = node.type === 'if_statement' ? node.childForFieldName('condition') : null;
  return (condition?.lastNamedChild ?? condition)?.text === 'TYPE_CHECKING';
}

/** What a formatter adds and removes. */
function isLayout(token: Node): boolean {
  if (token.type !== '(' && token.type !== ')') return PUNCTUATION.has(token.type);
  const { parent } = token;
  return (
    parent?.type === 'parenthesized_expression' && !BINDS_OPERANDS.test(parent.parent?.type ?? '')
  );
}

const numbersOf = ({ start, count }: Lines): number[] =>
  Array.from({ length: count }, (_, at) => start + at);

/** The code on these lines, by line. Comments, imports and types are none. */
function codeOn(root: Node, grammar: Grammar, ranges: Lines[]): Map<number, CodeLine> {
  const wanted = new Set(ranges.flatMap(numbersOf));
  const wantedUpTo = [0];
  for (let line = 1; line <= root.endPosition.row + 1; line++)
    wantedUpTo.push((wantedUpTo[line - 1] ?? 0) + Number(wanted.has(line)));
  const code = new Map<number, CodeLine>();
  const at = (line: number): CodeLine => {
    const found = code.get(line) ?? { tokens: [], depth: 0, nodes: [] };
    code.set(line, found);
    return found;
  };

  const stack = [{ node: root, depth: 0, takesFaults: true }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node } = next;
    const [first, last] = [node.startPosition.row + 1, node.endPosition.row + 1];
    if (wantedUpTo[last] === wantedUpTo[first - 1] || neverRuns(node, grammar)) continue;
    const takesFaults = next.takesFaults && !TAKES_NO_FAULT.test(node.type);
    const depth = next.depth + Number(grammar === 'python' && node.type === 'block');
    if (takesFaults && at(first).nodes.length < MOST_NODES_ON_A_LINE) at(first).nodes.push(node);
    if (DECLARATION.test(node.type)) at(first).declares = true;
    // Python's grammar has no node for the text between a string's escapes.
    if (node.childCount > 0 && node.type !== 'string_content') {
      for (const child of node.children.toReversed())
        stack.push({ node: child, depth, takesFaults });
    } else if (!isLayout(node) && (node.isNamed || node.text.trim())) {
      node.text.split('\n').forEach((piece, row) => {
        Object.assign(at(first + row), { depth }).tokens.push(piece);
      });
    }
  }
  return code;
}

const linesIn = (code: Map<number, CodeLine>, range: Lines): CodeLine[] =>
  numbersOf(range)
    .flatMap((line) => code.get(line) ?? [])
    .filter(({ tokens }) => tokens.length > 0);

const meaningOf = (lines: CodeLine[]): string =>
  JSON.stringify(lines.flatMap(({ tokens, depth }) => tokens.map((token) => [depth, token])));

/** Gives where a line starts in the text. */
function offsetsIn(text: string): (line: number) => number {
  const starts = [0];
  for (const line of text.split('\n')) starts.push((starts.at(-1) ?? 0) + line.length + 1);
  return (line) => Math.min(text.length, starts[Math.max(0, line - 1)] ?? text.length);
}

/** One entry for each hunk that is more than comments, layout, imports or types. */
export async function hunkMutantsOf(
  { path, before, after, hunks }: EditedFile,
  grammar: Grammar,
  quote: Quote,
  isUnreached: (line: number) => boolean = () => false,
): Promise<HunkMutants[]> {
  const ranges = (side: keyof Hunk): Lines[] => hunks.map((hunk) => hunk[side]);
  const oldCode = await withTree(grammar, before, (root) => codeOn(root, grammar, ranges('old')));
  const [inBefore, inAfter] = [offsetsIn(before), offsetsIn(after)];

  function undoOf({ old, new: { start, count } }: Hunk): Mutant {
    const text = before.slice(inBefore(old.start), inBefore(old.start + old.count));
    const place = { start: inAfter(start), end: inAfter(start + count), text };
    if (count === 0)
      return { ...place, line: Math.max(1, start - 1), what: `${quote(text)} was put back` };
    const endLine = count > 1 ? start + count - 1 : undefined;
    return { ...place, line: start, endLine, what: 'this change was undone' };
  }

  return withTree(grammar, after, (root) => {
    const newCode = codeOn(root, grammar, ranges('new'));
    return hunks.flatMap((hunk): HunkMutants[] => {
      const [old, now] = [linesIn(oldCode, hunk.old), linesIn(newCode, hunk.new)];
      if (meaningOf(old) === meaningOf(now)) return [];
      const moved = new Set(old.map(({ tokens }) => tokens.join('\0')));
      const written = now.filter(({ tokens }) => !moved.has(tokens.join('\0')));
      const nodes = written.slice(0, MOST_LINES_OF_A_HUNK).flatMap((line) => line.nodes);
      const mutants = mutantsIn(nodes, grammar, quote).filter(({ line }) => !isUnreached(line));
      // Taking a whole function away, or bringing one back, asks nothing about what it does.
      const isWholeItem = (old.length === 0 || now.length === 0) && (old[0] ?? now[0])?.declares;
      const canUndo = before !== '' && !isWholeItem && !numbersOf(hunk.new).some(isUnreached);
      return [{ path, text: after, undo: canUndo ? undoOf(hunk) : undefined, mutants }];
    });
  });
}
