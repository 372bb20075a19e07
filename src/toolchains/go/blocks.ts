import { withTree, type Node } from '../../syntax/parse';

/** A place as a coverage profile gives it: the line, and the column in bytes. Both start at 1. */
type Place = [line: number, column: number];

export interface GoSource {
  packageName: string;
  lineCount: number;
  /** For each line of a function's body that holds code, where the statements on it start. */
  statements: Map<number, Place[]>;
}

const BLOCK = /^(.*):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$/;

/**
 * Go counts blocks of statements, and its lines mislead: `case x:` lies in the block that it guards,
 * and what follows a function literal lies in none. So a line goes with the statement that it is
 * a part of. Undefined if the file does not parse, or renumbers its lines.
 */
export function readSource(text: string): Promise<GoSource | undefined> {
  const lines = text.split('\n');
  const before = ({ row, column }: Node['startPosition']): string =>
    lines[row]?.slice(0, column) ?? '';
  const placeOf = ({ startPosition }: Node, shift = 0): Place => [
    startPosition.row + 1,
    Buffer.byteLength(before(startPosition)) + 1 + shift,
  ];
  return withTree('go', text, (root) => {
    const packageName = root.descendantsOfType('package_identifier')[0]?.text;
    const comments = root.descendantsOfType('comment');
    if (root.hasError || !packageName || comments.some((it) => it.text.startsWith('line ', 2)))
      return undefined;

    const statements = new Map<number, Place[]>();
    /** An inner node comes after the outer one, and takes over the lines that it does not share. */
    const assign = (node: Node, places: Place[]): void => {
      const { startPosition: start, endPosition: end } = node;
      for (let row = start.row; row <= end.row; row++) {
        const isShared = row === start.row && before(start).trim() !== '';
        statements.set(row + 1, [...((isShared && statements.get(row + 1)) || []), ...places]);
      }
    };
    const inner = root
      .descendantsOfType('statement_list')
      .flatMap(({ namedChildren }) => namedChildren);
    const empty = root
      .descendantsOfType(['function_declaration', 'method_declaration', 'func_literal'])
      .flatMap((it) => it.childForFieldName('body') ?? [])
      .filter(({ namedChildren }) => namedChildren.every(({ type }) => type === 'comment'));
    for (const node of [...inner, ...empty].sort((a, b) => a.startIndex - b.startIndex)) {
      if (node.type !== 'comment') assign(node, [placeOf(node, Number(empty.includes(node)))]);
    }
    for (const comment of comments) assign(comment, []);
    for (const [line, places] of statements) {
      if (places.length === 0 || !lines[line - 1]?.trim()) statements.delete(line);
    }
    return { packageName, lineCount: lines.length, statements };
  });
}

/** `blocks` are lines of profiles. A file that is in none was linked into no test. */
export function linesOfBlocks(
  { name, lineCount, statements }: GoSource & { name: string },
  blocks: string[],
): { ran: number[]; missed: number[] } {
  const ranOn = new Map<number, [from: number, to: number][]>();
  for (const block of blocks) {
    const [, file, ...numbers] = BLOCK.exec(block) ?? [];
    const [first = 0, from = 0, last = 0, to = 0, count = 0] = numbers.map(Number);
    for (
      let line = first;
      file === name && count > 0 && line <= Math.min(last, lineCount);
      line++
    ) {
      const span: [number, number] = [line === first ? from : 0, line === last ? to : Infinity];
      (ranOn.get(line) ?? ranOn.set(line, []).get(line))?.push(span);
    }
  }
  const hasRun = ([line, column]: Place): boolean =>
    ranOn.get(line)?.some(([from, to]) => from <= column && column <= to) ?? false;
  const found = { ran: [] as number[], missed: [] as number[] };
  for (const [line, places] of [...statements].sort(([a], [b]) => a - b))
    found[places.some(hasRun) ? 'ran' : 'missed'].push(line);
  return found;
}
