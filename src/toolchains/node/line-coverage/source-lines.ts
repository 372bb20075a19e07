import { posix } from 'node:path';
import { AnyMap, eachMapping, type SectionedSourceMapInput } from '@jridgewell/trace-mapping';
import { isRunnable, type Token } from '../../../syntax/tokens';

/** What V8 compiled. Paths are those inside the jail. */
export interface CompiledScript {
  path?: string;
  code: string;
  map?: unknown;
  mapPath?: string;
}

export interface TokenizedSource {
  path: string;
  text: string;
  tokens: Token[];
}

/** The offsets in a script of the code that stands for each line of a source. */
export type Offsets = Map<number, number[]>;

/** From V8: a start, an end, and how often that part ran. */
export type Range = [number, number, number];

/** Jest and Vitest put these before a module's first line, where its map knows nothing of them. */
const WRAPPER =
  /^(?:\(\{"Object\.<anonymous>":function\([^)]*\)\{|'use strict';async \([^)]*\)=>\{\{)/;
const LINE_END = /\r\n?|[\n\u2028\u2029]/g;

const plain = (text: string): string => text.replaceAll('\r\n', '\n').trim();

/** Undefined if the script holds nothing of the source, and `lost` if it does but we cannot say where. */
export function offsetsOf(
  script: CompiledScript,
  source: TokenizedSource,
): Offsets | 'lost' | undefined {
  const { path, code } = script;
  const { text, tokens } = source;
  const isOwn = path === source.path;
  const at = text.trim() ? code.indexOf(text.trim()) : -1;
  // A small file's text may stand in another by chance, which only makes more lines count as run.
  if (at >= 0 || (isOwn && isStripped(code, source))) {
    const shift = at < 0 ? 0 : at - (text.length - text.trimStart().length);
    return byLine(tokens.map((token) => [token, token.index + shift]));
  }
  return mapped(script, source) ?? (isOwn ? 'lost' : undefined);
}

/** Node's own support for TypeScript puts spaces where the types were. */
const isStripped = (code: string, { text }: TokenizedSource): boolean =>
  code.length >= text.length &&
  text.split('').every((it, at) => [it, ' '].includes(code[at] ?? ''));

function mapped(script: CompiledScript, source: TokenizedSource): Offsets | 'lost' | undefined {
  if (!script.map) return undefined;
  const map = AnyMap(script.map as SectionedSourceMapInput, script.mapPath);
  const { resolvedSources, sourcesContent } = map;
  const [text, name] = [plain(source.text), posix.basename(source.path)];
  const candidates = resolvedSources.filter((path, at) => {
    const content = sourcesContent?.[at];
    if (content) return plain(content) === text;
    return path.endsWith(source.path) || (script.path === source.path && path.endsWith(name));
  });
  if (candidates.length === 0) {
    return resolvedSources.some((path) => path.endsWith(source.path)) ? 'lost' : undefined;
  }

  const { code } = script;
  const starts = [
    WRAPPER.exec(code)?.[0].length ?? 0,
    ...[...code.matchAll(LINE_END)].map((end) => end.index + end[0].length),
  ];
  const onLine = groupBy(source.tokens, ({ line }) => line);
  const points: [Token, number][] = [];
  eachMapping(map, (mapping) => {
    if (mapping.source === null || !candidates.includes(mapping.source)) return;
    const token = tokenAt(onLine.get(mapping.originalLine) ?? [], mapping.originalColumn);
    const start = starts[mapping.generatedLine - 1];
    if (token && start !== undefined) points.push([token, start + mapping.generatedColumn]);
  });
  return byLine(points);
}

/** The first of a line's tokens that ends after a column. A minified line has very many. */
function tokenAt(tokens: Token[], column: number): Token | undefined {
  let [low, high] = [0, tokens.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const token = tokens[middle] as Token;
    if (token.column + token.text.length > column) high = middle;
    else low = middle + 1;
  }
  return tokens[low];
}

/**
 * In `exports.half = (n) => n / 2`, only `n / 2` stands for the line. Else loading the module
 * would count as running the function.
 */
function byLine(points: [Token, number][]): Offsets {
  const runnable = points.filter(([token]) => isRunnable(token));
  const offsets: Offsets = new Map();
  for (const [line, all] of groupBy(runnable, ([token]) => token.line)) {
    const inFunctions = all.filter(([token]) => token.body);
    offsets.set(
      line,
      (inFunctions.length > 0 ? inFunctions : all).map(([, offset]) => offset),
    );
  }
  return offsets;
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => number): Map<number, Item[]> {
  const groups = new Map<number, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

/** Whether the code at each offset of a script ran. V8's ranges nest, and the innermost decides. */
export function paint(length: number, ranges: Range[]): Uint8Array {
  const ran = new Uint8Array(length);
  const widestFirst = ranges.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0]));
  for (const [start, end, count] of widestFirst) ran.fill(count > 0 ? 1 : 0, start, end);
  return ran;
}
