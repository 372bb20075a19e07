import { posix } from 'node:path';
import {
  functionsAround,
  isRunnable,
  tokensOf,
  type FunctionSpan,
  type Token,
} from '../../syntax/tokens';
import type { EditedFile, Lines } from '../source/hunks';

/** What a patch changes in a source file, in terms of how a test could come to see it. */
export interface ChangedCode {
  path: string;
  /** For each changed function, the lines of its body. A test has to run it. */
  functions: number[][];
  /** The new lines that hold code, for each hunk. */
  hunks: number[][];
  /** A constant, a table or a signature changed, which a test sees by loading the file. */
  showsOnLoad: boolean;
  /** A compiler sees these without anything being run. */
  changesTypes: boolean;
}

interface Parsed extends EditedFile {
  old: Token[];
  now: Token[];
}

/** What the changed functions of the whole patch are called, and the names that they use. */
interface Names {
  defined: Set<string>;
  used: Set<string>;
  /** With no changed function to declare, whatever is added is the change itself. */
  hasFunctions: boolean;
}

/** With these a module hands out its functions. */
const EXPORTING = ['module', 'exports', 'prototype', '__all__'];

const stemOf = (text: string): string => posix.parse(text).name;

/** Tokens are in order, and a big file may have many hunks. */
function onLines(tokens: Token[], { start, count }: Lines): Token[] {
  const firstWhere = (isPast: (token: Token) => boolean): number => {
    let [low, high] = [0, tokens.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isPast(tokens[middle] as Token)) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  if (count === 0) return [];
  return tokens.slice(
    firstWhere(({ endLine }) => endLine >= start),
    firstWhere(({ line }) => line >= start + count),
  );
}

/** Leaves out the files that cannot be parsed. */
export async function changedCodeIn(files: EditedFile[]): Promise<ChangedCode[]> {
  const parsed: (Parsed & { changed: Set<FunctionSpan> })[] = [];
  for (const file of files) {
    const [old, now] = [
      await tokensOf(file.path, file.before),
      await tokensOf(file.path, file.after),
    ];
    if (old && now)
      parsed.push({ ...file, old, now, changed: changedFunctions({ ...file, old, now }) });
  }
  const names: Names = {
    defined: new Set(EXPORTING),
    used: new Set(),
    hasFunctions: parsed.some(({ changed }) => changed.size > 0),
  };
  for (const { path, before, now, changed } of parsed) {
    if (!before) names.used.add(stemOf(path));
    for (const span of changed)
      for (const name of [span.name, span.owner]) if (name) names.defined.add(name);
    for (const { text, body, head } of now)
      if ((body && changed.has(body)) || (head && changed.has(head))) names.used.add(text);
  }
  return parsed.map((file) => describe(file, file.changed, names));
}

function describe(file: Parsed, changed: Set<FunctionSpan>, names: Names): ChangedCode {
  const { path, now, hunks } = file;
  const bodies = new Map([...changed].map((span) => [span, new Set<number>()]));
  for (const token of now.filter((it) => it.body && isRunnable(it))) {
    for (const span of functionsAround(token)) bodies.get(span)?.add(token.line);
  }
  const outside = changesOutside(file, changed, names);
  return {
    path,
    functions: [...bodies.values()].map((lines) => [...lines]),
    hunks: hunks.map((hunk) => {
      const lines = onLines(now, hunk.new)
        .filter(isRunnable)
        .map(({ line }) => line);
      return [...new Set(lines)].filter((line) => line >= hunk.new.start);
    }),
    showsOnLoad: outside.length > 0,
    changesTypes: outside.some(({ isType }) => isType),
  };
}

/** Those with a line added, changed or deleted, and those that read a private constant that changed. */
function changedFunctions(file: Parsed): Set<FunctionSpan> {
  const { old, now, hunks } = file;
  const changed = new Set<FunctionSpan>();
  const [shortened, constants] = [new Set<FunctionSpan>(), new Set<string>()];
  for (const hunk of hunks) {
    const [gone, come] = [onLines(old, hunk.old), onLines(now, hunk.new)];
    for (const { body, text } of come) if (body && text !== '{') changed.add(body);
    for (const { body } of gone) if (body && body.line < hunk.old.start) shortened.add(body);
    for (const token of [...gone, ...come]) if (token.constant) constants.add(token.constant);
  }
  const newLineOf = ({ line }: FunctionSpan): number =>
    hunks
      .filter((hunk) => hunk.old.start + hunk.old.count <= line)
      .reduce((at, hunk) => at + hunk.new.count - hunk.old.count, line);
  const starts = new Set([...shortened].map(newLineOf));
  for (const { body, head, kind, text } of now) {
    const reader = kind === 'name' && constants.has(text) ? (body ?? head) : undefined;
    if (reader) changed.add(reader);
    if (body && starts.has(body.line)) changed.add(body);
  }
  return changed;
}

/** The changed tokens outside function bodies, but for those that only declare a changed function. */
function changesOutside(file: Parsed, changed: Set<FunctionSpan>, names: Names): Token[] {
  const { old, now, hunks } = file;
  const isTop = ({ body, head }: Token): boolean => !body && !head;
  const leaked = new Set(
    [...old, ...now].filter((it) => isTop(it) && it.constant !== it.text).map(({ text }) => text),
  );
  const isOutside = (token: Token): boolean =>
    isTop(token) && (!token.constant || leaked.has(token.constant));
  const remaining = new Set(now.map(({ head }) => head?.name));

  return hunks.flatMap((hunk) => {
    const [gone, come] = [onLines(old, hunk.old), onLines(now, hunk.new)];
    const { added, removed } = compare(gone.filter(isOutside), come.filter(isOutside));
    const isDefined = ({ text }: Token): boolean => names.defined.has(text);
    const declaring = new Set(come.filter((it) => it.head || isDefined(it)).map((it) => it.line));
    const serves = (word: string): boolean => names.defined.has(word) || names.used.has(word);
    const serving = new Set(
      added
        .filter(
          (it) =>
            it.kind !== 'keyword' && it.kind !== 'punctuation' && !EXPORTING.includes(it.text),
        )
        .filter(({ text }) => serves(text) || serves(stemOf(text)))
        .map(({ importAt }) => importAt),
    );
    const onlyDeclares = (token: Token): boolean => {
      if (token.importAt !== undefined) return serving.has(token.importAt);
      if (token.isCall || token.isType || !names.hasFunctions) return false;
      if (token.kind === 'punctuation') return /^[{}()[\],;:.='"]+$/.test(token.text);
      return token.kind === 'keyword' ? declaring.has(token.line) : isDefined(token);
    };
    return [
      ...removed.filter(({ kind, text }) => kind !== 'punctuation' || !/^[,;]$/.test(text)),
      ...added.filter((token) => !onlyDeclares(token)),
      ...come.filter(({ head, body }) => head && !body && !changed.has(head)),
      ...gone.filter(({ head, body }) => head && !body && !remaining.has(head.name)),
    ];
  });
}

/** Unless the old tokens all remain in their order, every one from the first that is lost is `removed`. */
function compare(old: Token[], now: Token[]): { added: Token[]; removed: Token[] } {
  let kept = 0;
  const added = now.filter(({ text }) => text !== old[kept]?.text || !++kept);
  return { added, removed: old.slice(kept) };
}
