import type { CallCheck } from '../../domain/ports/author';
import type { Language } from '../../domain/language';
import { readArguments, readValue } from '../reading/literals';

const MOST_INPUTS = 24;
/** A longer call makes a test or a question that nobody can check by eye. */
const LONGEST_CALL = 160;
const KEYWORD = /^\w+=/;

/** The literals between the brackets of `[1, "a"]` or `(1, "a")`, as they are written. */
function itemsOf(language: Language, list: string): string[] {
  const items: string[] = [];
  for (let at = 1; at < list.length - 1;) {
    const keyword = KEYWORD.exec(list.slice(at))?.[0] ?? '';
    const end = readValue(list, at + keyword.length, { language })?.end;
    if (end === undefined) break;
    items.push(list.slice(at, end).trim());
    at = end + ', '.length;
  }
  return items;
}

/** Each type that a literal holds, with its place: `[1, [2]]` has `list`, `list number` and so on. */
function typesIn(language: Language, literal: string, place: string): string[] {
  if (literal.startsWith('[')) {
    const inner = itemsOf(language, literal).flatMap((it) =>
      typesIn(language, it, `${place} item`),
    );
    return [`${place} list`, ...inner];
  }
  if (/^-?\d+$/.test(literal)) return [`${place} number`];
  if (/^-?\d/.test(literal)) return [`${place} number`, `${place} fraction`];
  return [`${place} ${/^(?:true|false)$/i.test(literal) ? 'boolean' : literal[0]}`];
}

function typesOfCall(language: Language, values: string[]): string[] {
  return [
    `${values.length} arguments`,
    ...values.flatMap((value, at) => typesIn(language, value.replace(KEYWORD, ''), String(at))),
  ];
}

/** Near neighbours of a value, which are most likely valid where it is. */
function neighboursOf(language: Language, literal: string): string[] {
  const [keyword] = KEYWORD.exec(literal) ?? [];
  if (keyword)
    return neighboursOf(language, literal.slice(keyword.length)).map((it) => keyword + it);
  if (/^\d{1,9}$/.test(literal)) return [Number(literal) + 1, Number(literal) * 2 + 3].map(String);
  if (/^-?\d{1,9}(?:\.\d{1,6})?$/.test(literal)) return [String(Number(literal) * 2)];
  if (literal.startsWith('"')) {
    const text = JSON.parse(literal) as string;
    const words = text.split(' ');
    return [words.slice(1), words.toReversed()].map((it) => JSON.stringify(it.join(' ') || text));
  }
  if (!literal.startsWith('[')) return [];
  const items = itemsOf(language, literal);
  if (items.length < 2) return [];
  return [items.slice(1), items.toReversed(), items.slice(0, -1)].map((it) => `[${it.join(', ')}]`);
}

/** The whole calls of `name` with literal arguments in a text. */
export function callsIn(language: Language, name: string, text: string): string[] {
  return text
    .split(`${name}(`)
    .slice(1)
    .flatMap((rest) => readArguments(`(${rest}`, 0, { language })?.canonical ?? [])
    .map((list) => name + list);
}

/**
 * The calls on which candidates are compared: the model's, and variations of those and of the
 * examples. Programs may differ at will on a type that no example has, so such calls are left out.
 */
export function inputsFrom(
  language: Language,
  name: string,
  proposed: string[],
  examples: CallCheck[],
): string[] {
  const valuesOf = (call: string): string[] => itemsOf(language, call.slice(name.length));
  const given = examples.map(({ call }) => call).filter((call) => call.startsWith(`${name}(`));
  const models = given.length > 0 ? given : proposed.slice(0, 1);
  const known = new Set(models.flatMap((call) => typesOfCall(language, valuesOf(call))));
  // An empty list shows nothing of its items.
  const isOpen = (type: string): boolean => {
    const items = /^.* item /.exec(type)?.[0];
    return items !== undefined && ![...known].some((it) => it.startsWith(items));
  };
  const fitting = proposed.filter((call) =>
    typesOfCall(language, valuesOf(call)).every((type) => known.has(type) || isOpen(type)),
  );
  const varied = [...given, ...fitting]
    .map(valuesOf)
    .flatMap((values) =>
      values.flatMap((value, at) =>
        neighboursOf(language, value).map(
          (other) => `${name}(${values.with(at, other).join(', ')})`,
        ),
      ),
    );
  return [...new Set([...fitting, ...varied])]
    .filter((call) => call.length <= LONGEST_CALL && !given.includes(call))
    .slice(0, MOST_INPUTS);
}
