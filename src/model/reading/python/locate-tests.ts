import type { CallCheck } from '../../../domain/ports/author';
import { withoutComments } from '../../../syntax/bare-code';
import { argumentsOf, calledName, fieldOf, partsOf } from '../../../syntax/nodes';
import type { Node } from '../../../syntax/parse';
import { equalityChecks, withCallers, type TestScope } from '../checks';
import { applyEdits, deletion } from '../edits';
import type { LocatedTest, Span } from '../syntax';
import { implementationBindings } from './imports';
import {
  assignedName,
  bodyOf,
  callableName,
  definitionOf,
  isClass,
  isValid,
  linesAround,
  linesWithGap,
  readPython,
  statementsOf,
} from './tree';
import { boundNames, unboundReader } from './unbound-names';

interface TestFunction {
  name: string;
  /** With its decorators. */
  statement: Node;
  body: Node;
  owner?: Node;
}

export interface Equality {
  left: Node;
  right: Node;
  isIdentity: boolean;
}

/** The function that `tolerateRounding` adds to a file, and puts around an equality's right side. */
export const ROUGHLY = 'roughly';
const LOOSENED = new RegExp(`^${ROUGHLY}\\(([^]*)\\)$`);

const ASSERTING = /\b(?:raises|pytest\.(?:warns|fail)|self\.(?:assert\w+|fail))$/;
const COMPARING = /^self\.assert(?:Equal|ListEqual|DictEqual|Is)$/;
/** A line that may follow a test: the start of a definition, or any that is not indented. */
const AFTER_A_TEST = /^(?:[ \t]+(?:@|def\b|async def\b|class\b)|[^\s#])/gm;
// Each try parses the text again, so their number is fixed to keep the time linear.
const MOST_CUTS = 8;

const calleeIn = (call: Node): string => fieldOf(call, 'function')?.text ?? '';

export function testFunctionsOf(block: Node, owner?: Node): TestFunction[] {
  return statementsOf(block).flatMap((statement) => {
    const [name, body] = [callableName(statement), bodyOf(statement)];
    if (!name || !body) return [];
    if (!isClass(statement)) return name.startsWith('test') ? { name, statement, body, owner } : [];
    const bases = fieldOf(definitionOf(statement), 'superclasses')?.text ?? '';
    if (!name.startsWith('Test') && !(name + bases).includes('TestCase')) return [];
    const inner = testFunctionsOf(body, statement);
    return inner.map((test) => ({ ...test, name: `${name} > ${test.name}` }));
  });
}

/** The variables that a test assigns once, outside any block, and never reaches into. */
function constantsOf({ statement, body }: TestFunction): Map<string, string> {
  const constants = new Map<string, string>();
  for (const line of statementsOf(body)) {
    const [name, value] = [assignedName(line), fieldOf(line.firstChild, 'right')];
    if (name && value) constants.set(name, withoutComments(value));
  }
  const bound = new Set<string>();
  for (const name of boundNames(statement)) {
    if (bound.has(name)) constants.delete(name);
    bound.add(name);
  }
  for (const member of body.descendantsOfType(['attribute', 'subscript'])) {
    constants.delete(member.firstChild?.text ?? '');
  }
  return constants;
}

/** Each `assert a == b`, `assert a is b` and `self.assertEqual(a, b)`. */
export function equalitiesIn(test: Node): Equality[] {
  return test.descendantsOfType(['assert_statement', 'call']).flatMap((node) => {
    if (node.type === 'call') {
      const [left, right] = COMPARING.test(calleeIn(node)) ? argumentsOf(node) : [];
      return left && right ? { left, right, isIdentity: calleeIn(node).endsWith('Is') } : [];
    }
    const [claim] = partsOf(node);
    const [left, right, third] = claim?.type === 'comparison_operator' ? partsOf(claim) : [];
    const link = fieldOf(claim, 'operators')?.type;
    const isEquality = left && right && !third && (link === '==' || link === 'is');
    return isEquality ? { left, right, isIdentity: link === 'is' } : [];
  });
}

function checksIn({ left, right }: Equality, scope: TestScope): CallCheck[] {
  const expected = withoutComments(right).replace(LOOSENED, '$1');
  return equalityChecks(withoutComments(left), expected, scope);
}

function factsOf(definition: Node): { asserts: boolean; uses: string[] } {
  const calls = definition.descendantsOfType('call');
  return {
    asserts:
      definition.descendantsOfType('assert_statement').length > 0 ||
      calls.some((call) => ASSERTING.test(calleeIn(call))),
    uses: calls.flatMap((call) => calledName(call) ?? []),
  };
}

export function locateTests(tests: string): LocatedTest[] {
  return readPython(tests, (root) => {
    const bindings = implementationBindings(root);
    const functions = root
      .descendantsOfType('function_definition')
      .map((node) => ({ name: callableName(node) ?? '', ...factsOf(node) }));
    const local = new Set(functions.map(({ name }) => name));
    const asserting = withCallers(functions);
    const unboundIn = unboundReader(root);
    const calleeOf = (written: string): string | undefined => {
      const [first = '', member, deeper] = written.split('.');
      const binding = bindings.get(first);
      if (binding && !binding.imported) return deeper ? undefined : member;
      if (member || local.has(first)) return undefined;
      return binding?.imported ?? (bindings.size === 0 || bindings.has('*') ? first : undefined);
    };
    return testFunctionsOf(root).map((test) => {
      const { start, end } = linesAround(tests, test.statement);
      const constants = constantsOf(test);
      const scope: TestScope = { language: 'python', calleeOf, sourceOf: (v) => constants.get(v) };
      const { asserts, uses } = factsOf(test.body);
      return {
        name: test.name,
        asserts: asserts || uses.some((used) => asserting.has(used)),
        source: tests.slice(start, end).trimEnd(),
        checks: equalitiesIn(test.body).flatMap((sides) => checksIn(sides, scope)),
        unbound: unboundIn(test.body),
        start,
        end,
      };
    });
  });
}

/** A class goes with its last test, since an empty one is a syntax error. */
export function removeTests(tests: string, unwanted: readonly Span[]): string {
  const starts = new Set(unwanted.map(({ start }) => start));
  const goes = ({ statement }: TestFunction): boolean =>
    starts.has(linesAround(tests, statement).start);
  return readPython(tests, (root) => {
    const all = testFunctionsOf(root);
    const keptOwners = new Set(all.filter((test) => !goes(test)).map(({ owner }) => owner));
    const edits = all
      .filter(goes)
      .map(({ statement, owner }) => (owner && !keptOwners.has(owner) ? owner : statement))
      .map((statement) => deletion(linesWithGap(tests, statement)));
    return applyEdits(tests, edits);
  });
}

/** Broken code has no tree to rely on, so this looks for the longest start of it that is valid. */
export function dropUnfinishedTest(tests: string): string {
  if (readPython(tests, isValid)) return tests;
  for (const { 0: line, index } of [...tests.matchAll(AFTER_A_TEST)].slice(-MOST_CUTS).reverse()) {
    // With a test after it, the error is a mistake in the middle and not a cut.
    if ((tests.slice(index).match(/\bdef test/g)?.length ?? 0) > 1) break;
    const endsWithWholeTest = (root: Node): boolean => {
      const margin = testFunctionsOf(root).at(-1)?.statement.startPosition.column ?? -1;
      return line.search(/\S/) <= margin && isValid(root);
    };
    if (readPython(tests.slice(0, index), endsWithWholeTest)) return tests.slice(0, index);
  }
  return tests;
}
