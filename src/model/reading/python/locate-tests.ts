import type { CallCheck } from '../../../domain/ports/author';
import { equalityChecks, withCallers, type TestScope } from '../checks';
import { applyEdits, deletion } from '../edits';
import type { LocatedTest, Span } from '../syntax';
import { implementationBindings } from './imports';
import {
  assignedName,
  callableName,
  flatten,
  isWhole,
  parse,
  splitAt,
  type Statement,
} from './statements';
import { unboundReader } from './unbound-names';

interface TestFunction {
  name: string;
  statement: Statement;
  owner?: Statement;
}

type Side = Pick<Statement, 'text' | 'shape'>;

interface Equality {
  left: Side;
  right: Side;
  /** Where `right` starts in the statement's text. */
  rightAt: number;
  isIdentity: boolean;
}

/** The function that `tolerateRounding` adds to a file, and puts around an equality's right side. */
export const ROUGHLY = 'roughly';
const LOOSENED = new RegExp(`^\\s*${ROUGHLY}\\(([^]*)\\)\\s*$`);

const ASSERTION =
  /(?:^|[:;] *)assert\b|\b(?:raises|pytest\.(?:warns|fail)|self\.(?:assert\w+|fail))\(/;

export function testFunctionsOf(
  statements: readonly Statement[],
  owner?: Statement,
): TestFunction[] {
  return statements.flatMap((statement) => {
    const name = callableName(statement);
    if (!name) return [];
    if (!statement.shape.startsWith('class ')) {
      return name.startsWith('test') ? [{ name, statement, owner }] : [];
    }
    if (!name.startsWith('Test') && !statement.shape.includes('TestCase')) return [];
    const inner = testFunctionsOf(statement.body, statement);
    return inner.map((test) => ({ ...test, name: `${name} > ${test.name}` }));
  });
}

/** The variables that a test assigns once, outside any block, and never reaches into. */
function constantsOf(test: Statement): Map<string, string> {
  const constants = new Map<string, string>();
  const direct = new Set(test.body);
  const unsure: string[] = [];
  for (const line of flatten([test])) {
    const name = assignedName(line);
    const [target, value] = splitAt(line, /(?<![=!<>])=(?!=)/);
    if (name && value && direct.has(line) && !constants.has(name)) constants.set(name, value.text);
    else if (value || /^(?:for|with|def) /.test(line.shape)) {
      for (const word of target?.shape.match(/\w+/g) ?? []) unsure.push(word);
    }
    for (const word of line.shape.match(/\b\w+(?=[.[])/g) ?? []) unsure.push(word);
  }
  for (const name of unsure) constants.delete(name);
  return constants;
}

export function sidesOf({ text, shape }: Statement): Equality | undefined {
  const method = /^self\.assert(?:Equal|ListEqual|DictEqual|Is)\(/.exec(shape)?.[0];
  const [from, to] = method ? [method.length, -1] : ['assert '.length, undefined];
  if (!method && !shape.startsWith('assert ')) return undefined;
  const parts = splitAt({ text: text.slice(from, to), shape: shape.slice(from, to) }, /,/);
  const [left, right, third] = method || !parts[0] ? parts : splitAt(parts[0], /==| is /);
  if (!left || !right || (!method && third)) return undefined;
  const leftEnd = from + left.text.length;
  const link = method ? ',' : shape.startsWith('==', leftEnd) ? '==' : ' is ';
  const isIdentity = link === ' is ' || method === 'self.assertIs(';
  return { left, right, rightAt: leftEnd + link.length, isIdentity };
}

function checksIn(line: Statement, scope: TestScope): CallCheck[] {
  const sides = sidesOf(line);
  return sides
    ? equalityChecks(sides.left.text, sides.right.text.replace(LOOSENED, '$1'), scope)
    : [];
}

export function locateTests(tests: string): LocatedTest[] {
  const top = parse(tests);
  const lines = flatten(top);
  const bindings = implementationBindings(lines);
  const functions = lines.flatMap((line) => {
    const name = line.shape.startsWith('class ') ? undefined : callableName(line);
    return name ? [{ name, ...factsOf(line) }] : [];
  });
  const local = new Set(functions.map(({ name }) => name));
  const asserting = withCallers(functions);
  const unboundIn = unboundReader(lines);
  const calleeOf = (written: string): string | undefined => {
    const [root = '', member, deeper] = written.split('.');
    const binding = bindings.get(root);
    if (binding && !binding.imported) return deeper ? undefined : member;
    if (member || local.has(root)) return undefined;
    return binding?.imported ?? (bindings.size === 0 || bindings.has('*') ? root : undefined);
  };
  return testFunctionsOf(top).map(({ name, statement }) => {
    const { start, end } = statement;
    const constants = constantsOf(statement);
    const scope: TestScope = { language: 'python', calleeOf, sourceOf: (v) => constants.get(v) };
    const { asserts, uses } = factsOf(statement);
    return {
      name,
      asserts: asserts || uses.some((used) => asserting.has(used)),
      source: tests.slice(start, end).trimEnd(),
      checks: flatten(statement.body).flatMap((line) => checksIn(line, scope)),
      unbound: unboundIn(statement),
      start,
      end,
    };
  });
}

function factsOf(definition: Statement): { asserts: boolean; uses: string[] } {
  return {
    asserts: flatten([definition]).some(({ shape }) => ASSERTION.test(shape)),
    uses: flatten(definition.body).flatMap(({ shape }) => shape.match(/\b\w+(?=\()/g) ?? []),
  };
}

/** The span with the blank lines that follow it. */
export function withGap(code: string, { start, end }: Span): Span {
  while (code[end] === '\n') end++;
  return { start, end };
}

/** A class goes with its last test, since an empty one is a syntax error. */
export function removeTests(tests: string, unwanted: readonly Span[]): string {
  const starts = new Set(unwanted.map(({ start }) => start));
  const all = testFunctionsOf(parse(tests));
  const goes = ({ statement }: TestFunction): boolean => starts.has(statement.start);
  const keptOwners = new Set(all.filter((test) => !goes(test)).map(({ owner }) => owner));
  const spans = all
    .filter(goes)
    .map(({ statement, owner }) => (owner && !keptOwners.has(owner) ? owner : statement));
  return applyEdits(
    tests,
    spans.map((span) => deletion(withGap(tests, span))),
  );
}

export function dropUnfinishedTest(tests: string): string {
  const top = parse(tests);
  const lastLine = flatten(top).at(-1);
  if (!lastLine) return tests;
  const all = testFunctionsOf(top);
  const last = all.at(-1)?.statement;
  // Decorators with nothing under them are part of no statement.
  if (isWhole(lastLine))
    return /^ *@/m.test(tests.slice(lastLine.end)) ? tests.slice(0, lastLine.end) : tests;
  if (!last) return tests;
  if (last.end < lastLine.end) return tests.slice(0, last.end);
  return all.length > 1 ? removeTests(tests, [last]) : tests;
}
