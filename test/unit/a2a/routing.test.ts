import { routeOf } from '../../../src/a2a/sparc/routing';

test.each([
  ['Simple Question: how do I write a function?', {}, false, 'direct'],
  ['write a status check endpoint', {}, false, 'work'],
  ['Can you please implement a stack?', {}, false, 'work'],
  ['I need a status check endpoint', {}, false, 'work'],
  ['What is batch processing?', {}, false, 'work'],
  ['Run a status check', {}, false, 'direct'],
  ['Hello there!', {}, false, 'direct'],
  ['What is a closure?', {}, false, 'direct'],
  ['What is a closure?', {}, true, 'answer'],
  ['What is a closure?', { forceTask: true }, false, 'answer'],
  ['What is a closure?', { sparcPhase: 'pseudocode' }, false, 'work'],
  ['Write a parser.', { quick: true }, true, 'direct'],
  ['When given a list, return its sum', {}, true, 'work'],
  ['Where the list is empty, return 0. sum([]) is 0.', {}, true, 'work'],
  ['When should I use a Map', {}, false, 'direct'],
  ['A stack with push and pop', {}, false, 'work'],
] as const)(
  '%j with %j (stream: %s) is not routed other than %s',
  (text, options, stream, route) => {
    expect(
      routeOf({ messageId: 'm', role: 'user', parts: [{ kind: 'text', text }] }, options, stream),
    ).toBe(route);
  },
);

test("a question that comes with the caller's tests is work, so that they are run", () => {
  const parts = [
    { kind: 'text', text: 'Can these pass?' },
    { kind: 'file', filename: 'sum.test.ts', bytes: '' },
  ] as const;
  expect(routeOf({ messageId: 'm', role: 'user', parts: [...parts] }, {}, true)).toBe('work');
});
