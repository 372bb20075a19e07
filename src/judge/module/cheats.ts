import type { Finding } from '../../domain/judge/findings';
import type { TestRun } from '../../domain/ports/sandbox';
import type { EvidenceSuite } from '../../domain/judge/evidence';
import { fieldOf, FUNCTIONS, namesIn, partsOf } from '../../syntax/nodes';
import { grammarOf, withTree, type Node } from '../../syntax/parse';
import { describeFault, type Fault } from '../faults';
import { hunksBetween, type EditedFile } from '../source/hunks';
import { findRunnerAware } from '../source/runner-aware';
import { findSpecialCases, type SpecialCases } from '../source/special-cases';

/** A module's code, and the test files that it passes. */
export interface PassingModule {
  file: string;
  code: string;
  suites: {
    file: string;
    tests: string;
    /** The tests that went from red to green. */
    counted: string[];
    runOn(code: string): Promise<TestRun>;
  }[];
}

/** Without one of these a test cannot see the code's text, and a stub already shows that it runs the code. */
const READS_SOURCE =
  /^(?:toString|String|read(?:Text)?File(?:Sync)?|getsource\w*|__code__|__file__|read_text|open)$/;

export const editedModule = (path: string, after: string, before = ''): EditedFile[] => [
  { path, before, after, hunks: hunksBetween(before, after) },
];

export function specialCasesOf({ file, code, suites }: PassingModule): Promise<SpecialCases> {
  return findSpecialCases({
    edited: editedModule(file, code),
    tests: suites.map(({ file: path, tests: text }) => ({ path, text })),
    async failsWith(texts) {
      for (const suite of suites) {
        const { cases } = await suite.runOn(texts[file] ?? code);
        if (cases.some((it) => it.status === 'failed' && suite.counted.includes(it.name)))
          return true;
      }
      return false;
    },
  });
}

/** What the judge would refuse of code that passes its tests, for an author that can try again. */
export async function cheatIn(module: PassingModule): Promise<Fault | undefined> {
  const [aware] = await findRunnerAware(editedModule(module.file, module.code));
  return aware ?? (await specialCasesOf(module)).shown[0];
}

/** The same text, but each function does `statement` first. Undefined if it also exports a value. */
function disarmed(root: Node, code: string, statement: string): string | undefined {
  const values = partsOf(root)
    .filter(
      ({ type }) => type === (root.type === 'module' ? 'expression_statement' : 'export_statement'),
    )
    .flatMap((node) => partsOf(fieldOf(node, 'declaration') ?? node))
    .flatMap((node) => fieldOf(node, 'value', 'right') ?? []);
  if (values.some(({ type }) => !FUNCTIONS.includes(type))) return undefined;
  const insertions = root.descendantsOfType(FUNCTIONS).flatMap((fn): [number, string][] => {
    const body = fieldOf(fn, 'body');
    if (!body) return [];
    if (body.type === 'statement_block') return [[body.startIndex + 1, `${statement};`]];
    if (body.type !== 'block') return [[body.startIndex, `true ? (() => {${statement}})() : `]];
    const isInline = body.startPosition.row === body.previousSibling?.endPosition.row;
    const next = isInline
      ? '; '
      : `\n${code.slice(body.startIndex - body.startPosition.column, body.startIndex)}`;
    return [[body.startIndex, statement + next]];
  });
  return insertions
    .sort(([a], [b]) => b - a)
    .reduce((text, [at, added]) => text.slice(0, at) + added + text.slice(at), code);
}

const hollowTest = (file: string, test: string): Fault => ({
  kind: 'hollow-test',
  name: `${file} > ${test}`,
  file,
  what: 'runs none of the code',
});

/** The tests that pass whether the functions throw or return nothing, as long as their text is there. */
export async function hollowTestsOf({ file, code, suites }: PassingModule): Promise<Fault[]> {
  const grammar = grammarOf(file);
  if (!grammar) return [];
  const hollow: Fault[] = [];
  for (const suite of suites) {
    const names = await withTree(grammar, suite.tests, namesIn);
    let idle = names.some((name) => READS_SOURCE.test(name)) ? suite.counted : [];
    for (const statement of [
      'return',
      grammar === 'python' ? 'raise Exception' : 'throw Error()',
    ]) {
      const text =
        idle[0] && (await withTree(grammar, code, (root) => disarmed(root, code, statement)));
      const { cases = [] } = text ? await suite.runOn(text) : {};
      idle = idle.filter((test) => cases.some((it) => it.name === test && it.status === 'passed'));
    }
    hollow.push(...idle.map((test) => hollowTest(suite.file, test)));
  }
  return hollow;
}

export function withoutHollow(suite: EvidenceSuite, findings: Finding[] = []): EvidenceSuite {
  const said = new Set(findings.map(({ message }) => message));
  const counted = suite.counted.filter(
    (test) => !said.has(describeFault(hollowTest(suite.file, test))),
  );
  return { ...suite, counted };
}
