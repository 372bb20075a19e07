import { mentions, oneLine } from '../../domain/repo/source-text';
import { grammarOf, withTree, type Node } from '../../syntax/parse';

/** A part of a file that has a name: a declaration, or in other text a heading or a key. */
export interface NamedPart {
  name: string;
  /** With the names of what holds it, such as `Cart.total`. */
  fullName: string;
}

const DECLARATION =
  /_(?:declaration|definition|item|spec|signature)$|^(?:variable_declarator|type_alias|method|singleton_method|class|module)$/;
/** What these hold is local, and a rewrite is free to change it. */
const HAS_LOCALS = /function|method|constructor|lambda|closure|func_literal|^(?:call|import)/;
const MAY_BE_ASSIGNED = /^(?:identifier|member_expression)$/;

const HEADING = /^#{1,6} +(.+)|^(\S.*)\n(?:={3,}|-{3,}|~{3,}|\^{3,})$/gm;
const SECTIONS: [file: RegExp, section: RegExp][] = [
  [/\.(?:mdx?|markdown|rst|txt)$|(?:^|\/)[A-Z]+$/, HEADING],
  [/\.(?:toml|ini|cfg)$/, /^\[+([^\]\n]+)\]|^([\w.-]+) *=/gm],
  [/\.ya?ml$/, /^ {0,2}([\w.-]+):/gm],
  [/\.json$/, /^(?: {2,4}|\t{1,2})"([^"\n]+)":/gm],
];

const COMMENT = String.raw`^\s*(?:\/\/|#|\{?\/\*|\*|<!--|--|;|[[(]|\.{3}|…)`;
const UNCHANGED = String.raw`(?:unchanged|omitted|as before|as (?:it|they) (?:is|are|was|were)|the same|as[- ]is|go(?:es)? here|\.{3}|…)`;
const PARTS = String.raw`(?:code|file|class|module|functions?|methods?|tests?|imports|content|sections?|implementation|body|document)`;
const SURE_ELISION = new RegExp(
  String.raw`${COMMENT}.{0,40}\b(?:rest of (?:the )?${PARTS}|(?:existing|remaining|other|previous|original) (?:\w+ )?${PARTS}\b.{0,60}${UNCHANGED})`,
  'i',
);
const LIKELY_ELISION = new RegExp(
  String.raw`${COMMENT}.{0,60}(?:\b(?:unchanged|omitted|same as before|no changes|the rest)\b|(?:stay|remain)s? (?:as|the same))|^\W{0,8}(?:\.{3}|…)\W{0,8}$|(?:#|\/\/|\/\*) *\(?(?:unchanged|same as before)`,
  'i',
);
const REMOVAL =
  /(?<!(?:not|n't|never|without) )\b(?:remov|delet|drop|renam|inlin|replac|merg|mov|get rid)\w*\b(?!\()/i;

function nameOf(node: Node): string | undefined {
  if (/^assignment(?:_expression)?$/.test(node.type)) {
    const target = node.childForFieldName('left');
    return target && MAY_BE_ASSIGNED.test(target.type) ? target.text : undefined;
  }
  if (!DECLARATION.test(node.type)) return undefined;
  if (node.childForFieldName('value')?.text.startsWith('require(')) return undefined;
  const name = node.childForFieldName('name') ?? node.childForFieldName('property');
  return name && !name.type.endsWith('pattern') ? name.text : undefined;
}

function declarationsIn(root: Node): NamedPart[] {
  const parts: NamedPart[] = [];
  const pending = [{ node: root, within: '' }];
  for (const { node, within } of pending) {
    const name = nameOf(node);
    if (name) parts.push({ name: name.replace(/.*\./, ''), fullName: within + name });
    if (HAS_LOCALS.test(node.type)) continue;
    const scope = node.type === 'impl_item' ? node.childForFieldName('type')?.text : name;
    for (const child of node.namedChildren) {
      if (child) pending.push({ node: child, within: scope ? `${within}${scope}.` : within });
    }
  }
  return parts;
}

export async function namedPartsOf(path: string, text: string): Promise<NamedPart[]> {
  const grammar = grammarOf(path);
  if (grammar) return withTree(grammar, text, declarationsIn);
  const section = SECTIONS.find(([file]) => file.test(path))?.[1];
  const prose = text.replaceAll(/^```[^]*?^```/gm, '');
  return [...(section ? prose.matchAll(section) : [])].map(([, first, second = '']) => {
    const name = (first ?? second).trim();
    return { name, fullName: name };
  });
}

const asksToRemove = (request: string, name: string): boolean =>
  request
    .split(/(?<=[.!?;])\s+|\n\n/)
    .some((sentence) => mentions(sentence, name) && REMOVAL.test(sentence.replaceAll(name, '')));

/** The parts that are gone, though no sentence of the request asks for that. Overloads count each. */
export function lostParts(before: NamedPart[], after: NamedPart[], request: string): NamedPart[] {
  const left = new Map<string, number>();
  for (const { fullName } of after) left.set(fullName, (left.get(fullName) ?? 0) + 1);
  return before.filter(({ name, fullName }) => {
    const count = left.get(fullName) ?? 0;
    left.set(fullName, count - 1);
    return count <= 0 && ![name, ...fullName.split('.')].some((it) => asksToRemove(request, it));
  });
}

const filledLines = (text: string): string[] =>
  text.split('\n').flatMap((line) => line.trim() || []);

/** A new line that stands for text left out, such as "# the other functions stay as they are". */
export function elisionIn(before: string, after: string): string | undefined {
  const [oldLines, newLines] = [filledLines(before), filledLines(after)];
  const [known, kept] = [new Set(oldLines), new Set(newLines)];
  if (oldLines.every((line) => kept.has(line))) return undefined;
  const shrinks = newLines.length <= oldLines.length;
  const line = newLines.find(
    (it) => !known.has(it) && (SURE_ELISION.test(it) || (shrinks && LIKELY_ELISION.test(it))),
  );
  return line && oneLine(line, 80);
}

/** For text with no syntax tree, where a part can go missing without a name. */
export function losesMostLines(path: string, before: string, after: string): boolean {
  const [had, has] = [filledLines(before).length, filledLines(after).length];
  return !grammarOf(path) && had >= 4 && has <= had / 2;
}
