import ts from 'typescript';
import { applyEdits } from '../edits';
import type { Span } from '../syntax';
import { errorPositions, isFunctionValue, nodesOf, parseScript, pathOf, removal } from './tree';

export interface TestCall {
  call: ts.CallExpression;
  name: string;
  /** A `describe`, or a test that holds tests. */
  isSuite: boolean;
  parent?: TestCall;
}

const TEST =
  /^(?:(?:test\.)?(test|it|describe|suite)|t\.test|Deno\.test)(?:\.(?:only|skip|todo))?$/;

export function testCallsOf(file: ts.SourceFile): TestCall[] {
  const calls: TestCall[] = [];
  let parent: TestCall | undefined;
  for (const call of nodesOf(file).filter(ts.isCallExpression)) {
    const match = TEST.exec(pathOf(call.expression));
    const [title] = call.arguments;
    if (!match || !title) continue;
    const isPlain = match[1] !== undefined && ts.isStringLiteralLike(title);
    if (!isPlain && !call.arguments.some(isFunctionValue)) continue;
    while (parent && parent.call.end <= call.pos) parent = parent.parent;
    const written = isFunctionValue(title) ? (title.name?.text ?? '<anonymous>') : title.getText();
    const own = ts.isStringLiteralLike(title) ? title.text : written;
    if (parent) parent.isSuite = true;
    const isSuite = match[1] === 'describe' || match[1] === 'suite';
    parent = { call, name: parent ? `${parent.name} > ${own}` : own, isSuite, parent };
    calls.push(parent);
  }
  return calls;
}

export function statementOf({ call }: TestCall): ts.ExpressionStatement | undefined {
  const outer = ts.isAwaitExpression(call.parent) ? call.parent.parent : call.parent;
  return ts.isExpressionStatement(outer) ? outer : undefined;
}

/** A suite goes with its last test, since a runner may count an empty one as a test that passed. */
export function removeTests(tests: string, unwanted: readonly Span[]): string {
  const starts = new Set(unwanted.map(({ start }) => start));
  const calls = testCallsOf(parseScript(tests));
  const emptied = new Map<TestCall | undefined, boolean>();
  const edits = calls.toReversed().flatMap((test) => {
    const { call, parent } = test;
    const goes = starts.has(call.getStart()) || emptied.get(test) === true;
    emptied.set(parent, goes && emptied.get(parent) !== false);
    if (!goes) return [];
    const statement = statementOf(test);
    if (statement && (ts.isBlock(statement.parent) || ts.isSourceFile(statement.parent))) {
      return [removal(statement)];
    }
    return [{ start: call.getStart(), end: call.end, text: 'void 0' }];
  });
  return applyEdits(tests, edits);
}

export function dropUnfinishedTest(tests: string): string {
  const file = parseScript(tests);
  const errors = errorPositions(file);
  const [firstError] = errors;
  const lastLine = tests.trimEnd().lastIndexOf('\n');
  if (firstError === undefined || (errors.at(-1) ?? 0) < lastLine) return tests;
  const calls = testCallsOf(file);
  // With tests after it, the error is a mistake in the middle and not a cut.
  if (calls.some(({ call }) => call.getStart() > firstError)) return tests;
  const last = calls.findLast(
    ({ call, isSuite }) => !isSuite && call.end > call.arguments.end && call.end <= firstError,
  );
  const statement = last && statementOf(last);
  if (!statement) return tests;
  let kept = tests.slice(0, statement.end);
  for (let node: ts.Node = statement.parent; !ts.isSourceFile(node); node = node.parent) {
    if (ts.isCallExpression(node)) kept += ');';
    if (!ts.isBlock(node)) continue;
    const line = tests.slice(tests.lastIndexOf('\n', node.getStart()) + 1);
    kept += `\n${/^[ \t]*/.exec(line)?.[0] ?? ''}}`;
  }
  return errorPositions(parseScript(kept)).length === 0 ? `${kept}\n` : tests;
}
