import ts from 'typescript';
import { pathOf } from './tree';

type Matcher = (actual: string, negated: boolean, ...values: string[]) => string;

const compared =
  (method: string, opposite: string, fixed?: string): Matcher =>
  (actual, negated, value = 'undefined') =>
    `assert.${negated ? opposite : method}(${actual}, ${fixed ?? value})`;
const holds =
  (condition: (actual: string, ...values: string[]) => string): Matcher =>
  (actual, negated, ...values) => {
    const text = condition(grouped(actual), ...values.map(grouped));
    return `assert.ok(${negated ? `!(${text})` : text})`;
  };
const is = (fixed?: string): Matcher => compared('strictEqual', 'notStrictEqual', fixed);
const deeply = compared('deepStrictEqual', 'notDeepStrictEqual');

function grouped(source: string): string {
  return /^[\w$.]+(?:\([^()]*\))?$/.test(source) ? source : `(${source})`;
}

// Jest takes a string as part of the error's message; node:assert would take it as its own message.
function errorPattern(value?: string): string {
  if (value === undefined) return '';
  return `, ${/^['"`]/.test(value) ? `(error) => error.message.includes(${value})` : value}`;
}

const throws: Matcher = (actual, negated, value) =>
  negated ? `assert.doesNotThrow(${actual})` : `assert.throws(${actual}${errorPattern(value)})`;

const MATCHERS = new Map<string, Matcher>(
  Object.entries({
    toBe: is(),
    equal: is(),
    toEqual: deeply,
    toStrictEqual: deeply,
    eql: deeply,
    toBeNull: is('null'),
    toBeUndefined: is('undefined'),
    toBeNaN: is('NaN'),
    toBeDefined: compared('notStrictEqual', 'strictEqual', 'undefined'),
    toBeTruthy: holds((a) => a),
    toBeFalsy: holds((a) => `!${a}`),
    toBeGreaterThan: holds((a, b) => `${a} > ${b}`),
    toBeGreaterThanOrEqual: holds((a, b) => `${a} >= ${b}`),
    toBeLessThan: holds((a, b) => `${a} < ${b}`),
    toBeLessThanOrEqual: holds((a, b) => `${a} <= ${b}`),
    toBeInstanceOf: holds((a, b) => `${a} instanceof ${b}`),
    toBeCloseTo: holds((a, b, digits = '2') => `Math.abs(${a} - ${b}) < 10 ** -${digits} / 2`),
    toContain: holds((a, b) => `${a}.includes(${b})`),
    toMatch: holds((a, b = '') => `${a}.${/^\(['"`]/.test(b) ? 'includes' : 'match'}(${b})`),
    toHaveLength: (actual, negated, size = '') => is()(`${grouped(actual)}.length`, negated, size),
    toThrow: throws,
    toThrowError: throws,
  } satisfies Record<string, Matcher>),
);

/** `expect(a).toBe(b)` and its kin in `node:assert`; `undefined` for any other call. */
export function asNodeAssertion(call: ts.CallExpression): string | undefined {
  const words: string[] = [];
  let subject: ts.Expression = call.expression;
  for (; ts.isPropertyAccessExpression(subject); subject = subject.expression) {
    words.push(subject.name.text);
  }
  if (!ts.isCallExpression(subject) || pathOf(subject.expression) !== 'expect') return undefined;
  const [name = '', ...modifiers] = words;
  const actual = subject.arguments[0]?.getText();
  const matcher = name === 'equal' && modifiers.includes('deep') ? deeply : MATCHERS.get(name);
  if (!matcher || actual === undefined) return undefined;
  const values = call.arguments.map((value) => value.getText());
  const negated = modifiers.includes('not');
  if (modifiers.includes('rejects')) {
    const isThrow = matcher === throws && !negated;
    return isThrow ? `assert.rejects(${actual}${errorPattern(values[0])})` : undefined;
  }
  if (!modifiers.includes('resolves')) return matcher(actual, negated, ...values);
  if (ts.isAwaitExpression(call.parent))
    return matcher(`await ${grouped(actual)}`, negated, ...values);
  return `${grouped(actual)}.then((resolved) => ${matcher('resolved', negated, ...values)})`;
}
