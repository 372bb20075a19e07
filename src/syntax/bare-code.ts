import { dialectOf } from '../domain/repo/paths';
import { grammarOf, withTree, type Node } from './parse';

const IGNORED = ['comment', 'line_continuation'];
const QUOTED = [
  'string',
  'template_string',
  'regex',
  'interpreted_string_literal',
  'raw_string_literal',
  'rune_literal',
];

// TypeScript has a keyword `string` too.
const partsOfType = (node: Node, types: string[]): Node[] =>
  node.descendantsOfType(types).filter(({ isNamed }) => isNamed);

function blanked(node: Node, types: string[]): string {
  const { text, startIndex } = node;
  let result = '';
  for (const part of partsOfType(node, types)) {
    const start = part.startIndex - startIndex;
    if (start < result.length) continue;
    const filler = QUOTED.includes(part.type) ? '"' : ' ';
    const own = part.type === 'comment' ? /./g : /[^]/g;
    result += text.slice(result.length, start) + part.text.replace(own, filler);
  }
  return result + text.slice(result.length);
}

export const withoutComments = (node: Node): string => blanked(node, IGNORED);

/** The text at the same offsets, with comments blanked and each literal as one line of quotes. */
export const bareCode = (node: Node): string => blanked(node, [...IGNORED, ...QUOTED]);

/** The bare code of a script, or of a Python or Go file. Any other text comes back as it is. */
export async function bareCodeOf(path: string, text: string): Promise<string> {
  const grammar = dialectOf(path) && grammarOf(path);
  if (!grammar) return text;
  return withTree(grammar, text, (root) => text.slice(0, root.startIndex) + bareCode(root));
}

/** Equal for two texts that differ only in comments, spacing and semicolons at line ends. */
export async function essenceOf(path: string, text: string): Promise<string> {
  const grammar = dialectOf(path) && grammarOf(path);
  if (!grammar) return text;
  return withTree(grammar, text, (root) => {
    const lines = bareCode(root)
      .split('\n')
      .flatMap((line) => {
        const tokens = line.match(/[\w$]+|[-+*/<>=!&|?.]+|"+|\S/g) ?? [];
        if (tokens.at(-1) === ';') tokens.pop();
        const indent = grammar === 'python' ? line.search(/\S/) : '';
        return tokens.length > 0 ? `${indent} ${tokens.join(' ')}` : [];
      });
    return JSON.stringify([lines, partsOfType(root, QUOTED).map((literal) => literal.text)]);
  });
}
