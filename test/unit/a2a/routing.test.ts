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
  ['A stack with push and pop', {}, false, 'work'],
] as const)(
  '%j with %j (stream: %s) is not routed other than %s',
  (text, options, stream, route) => {
    expect(
      routeOf({ messageId: 'm', role: 'user', parts: [{ kind: 'text', text }] }, options, stream),
    ).toBe(route);
  },
);
