import fc from 'fast-check';
import { guessAhead } from '../../../src/model/local/guess-ahead';
import { isLooping } from '../../../src/model/local/repetition';
import { ReplyText } from '../../../src/model/local/reply-text';

const range = (length: number, from = 0) => Array.from({ length }, (_, at) => from + at);
const repeat = (tokens: number[], times: number) => range(times).flatMap(() => tokens);

test('no part of a stop string is streamed, however the text is split', () => {
  const text = fc.string({ unit: fc.constantFrom('`', '\n', 'a'), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(text), (pieces) => {
      let streamed = '';
      const reply = new ReplyText(['\n```', ''], (piece) => (streamed += piece));
      for (const piece of pieces) if (!reply.stopped) reply.add(piece);
      const expected = pieces.join('').split('\n```')[0];
      expect([reply.finish(), streamed]).toEqual([expected, expected]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the end of the prefix is neither repeated in the reply nor taken for a stop', () => {
  const reply = new ReplyText(['\n'], () => undefined, '\n');
  for (const piece of ['\n ', ' x', '\n']) reply.add(piece);
  expect(reply.finish()).toBe('  x');
});

test('a reply that goes round in circles is noticed', () => {
  expect(isLooping([...range(50, 1000), ...repeat([7], 96)])).toBe(true);
  expect(isLooping([...range(50, 1000), ...repeat(range(40), 3)])).toBe(true);
});

test('similar tests, a row of zeros or one repeat are not taken for a loop', () => {
  expect(isLooping(range(20).flatMap((value) => [...range(20), 100 + value]))).toBe(false);
  expect(isLooping(repeat([0, 1, 2], 20))).toBe(false);
  expect(isLooping(repeat(range(100), 2))).toBe(false);
});

test('a guess follows the longest earlier match, not the latest', () => {
  expect(guessAhead([...'0123456789abc-x456789def-0123456789']).join('')).toBe('abc');
  expect(guessAhead([...'abcdef-c'])).toEqual([]);
});
