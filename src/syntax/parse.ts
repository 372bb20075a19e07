import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { Language, Parser, type Node } from 'web-tree-sitter';

export type { Node };

const GRAMMARS = {
  javascript: ['.js', '.jsx', '.mjs', '.cjs'],
  typescript: ['.ts', '.mts', '.cts'],
  tsx: ['.tsx'],
  python: ['.py', '.pyi'],
  go: ['.go'],
  java: ['.java'],
  rust: ['.rs'],
  ruby: ['.rb'],
  php: ['.php'],
  'c-sharp': ['.cs'],
  bash: ['.sh'],
};

export type Grammar = keyof typeof GRAMMARS;

const loads = new Map<Grammar, Promise<void>>();
const parsers = new Map<Grammar, Parser>();
let started: Promise<void> | undefined;

export function grammarOf(path: string): Grammar | undefined {
  const ending = extname(path);
  return (Object.keys(GRAMMARS) as Grammar[]).find((name) => GRAMMARS[name].includes(ending));
}

async function load(grammar: Grammar): Promise<void> {
  await (started ??= Parser.init());
  const file = require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`);
  parsers.set(grammar, new Parser().setLanguage(await Language.load(await readFile(file))));
}

export function loadGrammar(grammar: Grammar): Promise<void> {
  const loading = loads.get(grammar) ?? load(grammar);
  loads.set(grammar, loading);
  return loading;
}

/** Lends the syntax tree of a text. Its nodes live outside the heap, and are gone once `read` returns. */
export async function withTree<Result>(
  grammar: Grammar,
  text: string,
  read: (root: Node) => Result,
): Promise<Result> {
  await loadGrammar(grammar);
  return withTreeSync(grammar, text, read);
}

/** The same, once `loadGrammar` has ended. */
export function withTreeSync<Result>(
  grammar: Grammar,
  text: string,
  read: (root: Node) => Result,
): Result {
  const parser = parsers.get(grammar);
  if (!parser) throw new Error(`The ${grammar} grammar was used before it was loaded.`);
  const tree = parser.parse(text);
  if (!tree) throw new Error(`The ${grammar} parser gave no tree.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}
