import { dialectOf, type Dialect } from './paths';
import { essenceOf, masked, mentions, oneLine } from './source-text';

/** A statement with all that belongs to it. `code` is `text`, masked. */
interface Block {
  text: string;
  code: string;
}

const IMPORT = /^(?:import\b|from \S+ import\b|(?:const|let|var)\b[^=]*= *require\()/;
const SUITE = /^(?:(?:test\.)?describe|suite|context)\b[^]*\{|^(?:@.*\n\s*)*class /;
const SCRIPT_TEST =
  /^(?:await )?(?:test|it|describe|suite|context)(?:\.(?:each|concurrent|describe))*[("]/;
const DECLARED =
  /^(?:@[^]*?\n\s*)?(?:export )?(?:async )?(?:const|let|var|function|class|def|func|type|interface) +(?:\(.*?\) *)?([\w$]+)|^(\w+) *= /;
const AFFECTS_OTHERS =
  /\bautouse\b|^(?:pytestmark|pytest_\w+|__test__)\b|^(?:async )?(?:def|func) (?:set_?up|tear_?down|pytest_|init\b|TestMain\b)/i;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** Cuts text into its outermost statements, by brackets and indentation. Comments fall away. */
function blocksOf({ text, code }: Block): Block[] {
  const spans: { start: number; end: number }[] = [];
  let depth = 0;
  let margin: number | undefined;
  let decorated = false;
  for (const { 0: line, index } of code.matchAll(/^.+$/gm)) {
    const indent = line.search(/\S/);
    if (indent < 0) continue;
    margin ??= indent;
    const last = spans.at(-1);
    const end = index + line.trimEnd().length;
    const isOuter = depth <= 0 && indent <= margin;
    if (last && (!isOuter || decorated)) last.end = end;
    else spans.push({ start: index + indent, end });
    if (isOuter) decorated = line[indent] === '@';
    depth += count(line, /[([{]/g) - count(line, /[)\]}]/g);
  }
  return spans.map(({ start, end }) => ({
    text: text.slice(start, end),
    code: code.slice(start, end),
  }));
}

/** A suite's opening, and what it holds. */
function suiteIn(dialect: Dialect, block: Block): { head: string; body: Block } | undefined {
  const { text, code } = block;
  if (dialect === 'go' || !SUITE.test(code)) return undefined;
  const opening = (dialect === 'python' ? /^\s*class [^:]*: *\n/m : /\{ *\n/).exec(code);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = dialect === 'python' ? code.length : code.lastIndexOf('}');
  const body = { text: text.slice(start, end), code: code.slice(start, end) };
  return { head: text.slice(0, start), body };
}

const wordsOf = ({ text }: Block): string[] => text.match(/[\w$./@:-]+/g) ?? [];

function faultOfAddition({ text, code }: Block, before: Block): string | undefined {
  if (IMPORT.test(code) || SCRIPT_TEST.test(code)) return undefined;
  const [, declared, assigned] = DECLARED.exec(code) ?? [];
  const name = declared ?? assigned;
  if (name && mentions(before.code, name)) return `it defines ${name} again`;
  if (name && !AFFECTS_OTHERS.test(code)) return undefined;
  return `it adds "${oneLine(text, 60)}", which could affect the existing tests`;
}

function faultIn(path: string, dialect: Dialect, before: Block, after: Block): string | undefined {
  const left = new Set(blocksOf(after));
  const byEssence = new Map<string, Block[]>();
  for (const block of left) {
    const essence = essenceOf(path, block.text);
    byEssence.set(essence, [...(byEssence.get(essence) ?? []), block]);
  }
  const changed = blocksOf(before).filter((old) => {
    const same = byEssence.get(essenceOf(path, old.text))?.shift();
    return !(same && left.delete(same));
  });

  for (const old of changed) {
    const suite = suiteIn(dialect, old);
    const grown = [...left].find((block) => {
      if (suite) return suiteIn(dialect, block)?.head === suite.head;
      const words = new Set(wordsOf(block));
      return IMPORT.test(old.code) && wordsOf(old).every((word) => words.has(word));
    });
    if (!grown) return `it changes or removes "${oneLine(old.text, 60)}"`;
    left.delete(grown);
    const inner = suiteIn(dialect, grown);
    const fault = suite && inner && faultIn(path, dialect, suite.body, inner.body);
    if (fault) return fault;
  }
  return [...left].map((block) => faultOfAddition(block, before)).find(Boolean);
}

/**
 * Why an edit of a test file is more than an addition. Every statement must stay as it is, except
 * that imports and suites may grow, and what is new must be a test, an import or a fresh name.
 */
export function weakeningOf(path: string, before: string, after: string): string | undefined {
  const dialect = dialectOf(path);
  if (!dialect) return 'it is not a file of tests';
  const whole = (text: string): Block => ({ text, code: masked(dialect, text) });
  return faultIn(path, dialect, whole(before), whole(after));
}
