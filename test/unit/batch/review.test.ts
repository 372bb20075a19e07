import fc from 'fast-check';
import { composeReport } from '../../../src/domain/batch/report';
import { readReview } from '../../../src/domain/batch/review';

const files = new Map([
  ['implementation.ts', ['one', 'two']],
  ['final_implementation.ts', ['a', 'b', 'c']],
]);
const placesIn = (reply: string) =>
  readReview(reply, files).findings.map(({ file, line }) => `${file}:${line}`);

test.each([
  '- final_implementation.ts:3: It loops.',
  '1. **final_implementation.ts:3** - It loops.',
  '* `final_implementation.ts`, line 3: It loops.',
  '`Final_Implementation.ts` (lines 3-4): It loops.',
  './final_implementation.ts#L3 It loops.',
  'final_implementation.ts:3:14: It loops.\r\n',
])('the place and the message are read from %j', (reply) => {
  expect(readReview(reply, files).findings).toEqual([
    {
      kind: 'review',
      source: 'model',
      file: 'final_implementation.ts',
      line: 3,
      message: 'It loops.',
      quote: 'c',
    },
  ]);
});

test('a place that is spread over a sentence or a nested list is found', () => {
  expect(placesIn('Line 2 of implementation.ts loops.')).toEqual(['implementation.ts:2']);
  expect(placesIn('1. **File**: implementation.ts\n   - **Line**: 1\n   - It loops.')).toEqual([
    'implementation.ts:1',
  ]);
  expect(placesIn('implementation.ts:1 loops\nimplementation.ts:2 too')).toHaveLength(2);
});

test.each([
  'implementation.ts:3: past the end',
  'implementation.ts:0: before the start',
  'other_implementation.ts:1: another file',
  'implementation.tsx:1: another file',
  'Line 1 names no file',
])('%j is kept as a remark, not a finding', (reply) => {
  expect(readReview(reply, files)).toEqual({ findings: [], remarks: [reply] });
});

test('no reply yields a finding on a line that does not exist', () => {
  const word = fc.constantFrom(...files.keys(), ':', ' ', '\n', '- ', 'line ', '0', '2', '9', '`');
  const property = fc.property(fc.array(word, { size: 'medium' }), (words) =>
    readReview(words.join(''), files).findings.every(
      ({ file, line, quote }) => files.get(file)![line - 1] === quote,
    ),
  );
  fc.assert(property, { seed: 1 });
});

test("a model's words add no link, HTML or heading to the report", () => {
  const message = '![x](https://a.test) <img>\n# `Array<T>`';
  const metrics: any = { succeeded: 0, failed: 1, wallTimeMs: 0, itemTimeMs: 0 };
  expect(
    composeReport('parallel_analysis', [{ error: { code: -32052, message } }], metrics),
  ).toContain('- Error -32052: !\\[x](https://a.test) \\<img> # `Array<T>`\n');
});
