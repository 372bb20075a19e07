import type { CallCheck } from '../../domain/ports/author';
import { readArguments, readValue, type LiteralContext } from './literals';

export interface TestScope extends LiteralContext {
  /** The implementation's own name for a callee, or `undefined` when it is not from there. */
  calleeOf: (written: string) => string | undefined;
}

function checkInOrder(actual: string, expected: string, scope: TestScope): CallCheck[] {
  const text = (scope.sourceOf?.(actual) ?? actual).trim().replace(/^await /, '');
  const [written = ''] = /^[\w$.]+/.exec(text) ?? [];
  const callee = written && scope.calleeOf(written);
  const call = callee ? readArguments(text, written.length, scope) : undefined;
  const value = readValue(expected, 0, scope);
  if (call?.end !== text.length || value?.end !== expected.length) return [];
  return [{ call: callee + call.canonical, expected: value.canonical }];
}

/** The check that two sides of an equality make, if one is a literal call and one a literal. */
export function equalityChecks(left: string, right: string, scope: TestScope): CallCheck[] {
  const [a, b] = [left.trim(), right.trim()];
  return [...checkInOrder(a, b, scope), ...checkInOrder(b, a, scope)];
}

export function calleesOf(checks: readonly CallCheck[]): string[] {
  return [...new Set(checks.map(({ call }) => call.slice(0, call.indexOf('('))))];
}

/** The names of the functions that assert, themselves or through any chain of the others. */
export function withCallers(
  functions: readonly { name: string; asserts: boolean; uses: Iterable<string> }[],
): Set<string> {
  const callers = new Map<string, Set<string>>();
  for (const { name, uses } of functions) {
    for (const used of uses) callers.set(used, (callers.get(used) ?? new Set<string>()).add(name));
  }
  const asserting = new Set(functions.filter(({ asserts }) => asserts).map(({ name }) => name));
  for (const name of asserting) for (const caller of callers.get(name) ?? []) asserting.add(caller);
  return asserting;
}
