import type { Scene } from '../../domain/ports/repo-author';
import { dialectOf, type SourceDialect, type Reader } from '../../domain/repo/paths';
import { mentions } from '../../domain/repo/source-text';
import { declarationsOf } from '../../domain/repo/symbols';
import { relevanceOf } from '../../domain/repo/terms';
import { bareCodeOf } from '../../syntax/bare-code';
import { exampleCallees } from '../reading';

/** A function in a file. `body` is where its first line, or its signature, ends. */
export interface FunctionOffsets {
  start: number;
  body: number;
  end: number;
}

/** The one place that a small model is asked to work on. */
export interface Focus {
  path: string;
  text: string;
  dialect?: SourceDialect;
  name?: string;
  /** Absent for a function that has yet to be written. */
  span?: FunctionOffsets;
  /** The request names the function, so it may be read as describing it. */
  isNamed: boolean;
}

const FILES_SEARCHED = 3;
const GUESSES = 3;
const NEW_FUNCTION = /\b(?:function|def|func) +(?:called +|named +)?`?([A-Za-z_]\w*)[(`]/;

/**
 * The function that starts at `start` of a file's bare code: up to where its brackets close and its
 * indentation ends. A reply may be a method without its class, or break off, and so have no tree.
 */
export function functionAt(
  dialect: SourceDialect,
  bareCode: string,
  start: number,
): FunctionOffsets | undefined {
  const code = bareCode.slice(start);
  const margin = code.search(/\S/);
  let depth = 0;
  let body: number | undefined;
  let end = 0;
  for (const { 0: line, index } of code.matchAll(/^.*\S/gm)) {
    if (index > 0 && depth <= 0 && line.search(/\S/) <= margin) break;
    for (const [bracket] of line.matchAll(/[()[\]{}]/g)) depth += '([{'.includes(bracket) ? 1 : -1;
    end = index + line.length;
    const opensBody = dialect === 'python' ? depth === 0 : /(?:\{|=>)$/.test(line);
    if (opensBody) body ??= end;
    if (dialect !== 'python' && depth <= 0 && /[};]$/.test(line)) break;
  }
  if (depth !== 0) return undefined;
  const opening = body ?? code.slice(0, end).indexOf('(') + 1;
  return { start, body: start + opening, end: start + end };
}

/** Without a name to go by, `turn` moves on through the likeliest functions. */
export async function focusOf(
  { survey }: Scene,
  files: Reader,
  request: string,
  turn = 0,
): Promise<Focus | undefined> {
  const sources = await Promise.all(
    survey.sources.slice(0, FILES_SEARCHED).map(async (path) => ({
      path,
      text: (await files.readText(path)) ?? '',
      dialect: dialectOf(path),
    })),
  );
  const [main] = sources;
  if (!main) return undefined;
  const functions = sources.flatMap((source) =>
    declarationsOf(source.path, source.text)
      .filter(({ isFunction }) => isFunction)
      .map(({ name, start }) => ({ ...source, name, start })),
  );
  const located = async (found: (typeof functions)[number], isNamed: boolean): Promise<Focus> => {
    const { dialect, path, text, start } = found;
    const span = dialect && functionAt(dialect, await bareCodeOf(path, text), start);
    return { ...found, span, isNamed };
  };

  const isCalled = (name: string): boolean =>
    /_|[a-z][A-Z]/.test(name)
      ? mentions(request, name)
      : request.includes(`\`${name}\``) ||
        (mentions(request, name) && request.includes(`${name}(`));
  const [exemplified] = exampleCallees(
    main.dialect === 'python' ? 'python' : 'javascript',
    request,
  );
  const wanted = NEW_FUNCTION.exec(request)?.[1] ?? exemplified;
  const named = functions
    .filter(({ name }) => isCalled(name))
    .sort((a, b) => request.indexOf(a.name) - request.indexOf(b.name));
  const exact = named.find(({ name }) => name === wanted);
  if (exact) return located(exact, true);
  const isNew = wanted !== undefined && !sources.some(({ text }) => mentions(text, wanted));
  const isAskedFor = named.length === 0 || /\b(?:add|new|create|write)\b/i.test(request);
  if (isNew && isAskedFor) return { ...main, name: wanted, isNamed: true };
  if (named[0]) return located(named[0], true);

  const likeliest = functions
    .filter(({ path }) => path === main.path)
    .map((found, index, all) => {
      const source = found.text.slice(found.start, all[index + 1]?.start);
      const relevance = relevanceOf(source, survey.terms) + relevanceOf(found.name, survey.terms);
      return { found, relevance };
    })
    .sort((a, b) => b.relevance - a.relevance)
    .slice(0, GUESSES);
  const guess = likeliest[turn % likeliest.length];
  return guess ? located(guess.found, false) : { ...main, isNamed: false };
}
