import fc from 'fast-check';
import {
  agreedValues,
  asExample,
  countVotes,
  isSameValue,
  tellingCalls,
} from '../../../src/domain/sparc/agreement';
import { shortCause } from '../../../src/domain/readable-cause';
import { callsIn, inputsFrom } from '../../../src/model/prompts/inputs';
import { examplesIn } from '../../../src/model/prompts/subject';

const votesOf = (...behaviours: Record<string, string>[]) =>
  behaviours.map((behaviour, at) => ({ candidate: at + 1, codeHash: `${at}`, behaviour }));

it('does not split candidates on rounding, and does on digits in a string', () => {
  expect(isSameValue('[0.30000000000000004, -0]', '[0.3, 0]')).toBe(true);
  expect(isSameValue('"1.50"', '"1.5"')).toBe(false);
  expect(isSameValue('9007199254740993', '9007199254740992')).toBe(false);
});

it('delivers the agreeing candidate that answers most, and records only shared values', () => {
  const count = countVotes(votesOf({ 'f(1)': '1' }, { 'f(1)': '1', 'f(0)': '0' }));
  expect(count.leaders.map(({ candidate }) => candidate)).toEqual([2, 1]);
  expect(agreedValues(count)).toEqual([{ call: 'f(1)', expected: '1' }]);
});

it('gives no vote to a program that has a value for hardly any call', () => {
  expect(countVotes(votesOf({}, { 'f(1)': '1' }, { 'f(1)': '2' })).lead).toBe(0);
});

it('lets no program that abstains on the telling call join two rivals, or pick a side', () => {
  const same = { 'f(1)': '1', 'f(2)': '2' };
  const count = countVotes(votesOf(same, { ...same, 'f(0)': '0' }, { ...same, 'f(0)': '1' }));
  expect(count).toMatchObject({ lead: 0, leaders: [{ candidate: 2 }], rivals: [{ candidate: 3 }] });
});

it('asks about the smallest call that tells two groups apart', () => {
  const count = countVotes(
    votesOf(
      { 'f(100)': '1', 'f(10)': '1', 'f(1)': '1' },
      { 'f(100)': '2', 'f(10)': '2', 'f(1)': '1' },
    ),
  );
  expect(count.lead).toBe(0);
  expect(tellingCalls(count)).toEqual(['f(10)', 'f(100)']);
});

it('reads any offered answer back as that example, after a failure message has folded it', () => {
  const text = fc.oneof(fc.string(), fc.constantFrom('a  b', 'a\u00a0b', 'a bug', 'now\twrong'));
  const property = fc.property(text, text, (input, output) => {
    const [call, expected] = [`f(${JSON.stringify(input)})`, JSON.stringify(output)];
    const guidance = [shortCause(asExample(call, expected))];
    const request = `Write f(text). ${asExample(call, '0')}.`;
    expect(examplesIn({ language: 'typescript', request, guidance })).toEqual([{ call, expected }]);
  });
  fc.assert(property, { seed: 19, numRuns: 200 });
});

describe("a model's inputs", () => {
  const inputs = (reply: string, call: string, language: any = 'typescript') =>
    inputsFrom(language, 'f', callsIn(language, 'f', reply), [{ call, expected: '1' }]);

  it('leave out the example, a cut call, and types that no example has', () => {
    const calls = inputs(
      "f([1, 2]), f([]), f(null), f(['a']), f([0.5]), f([1], 2), f([7, ",
      'f([1, 2])',
    );
    expect(calls[0]).toBe('f([])');
    expect(calls.join()).not.toMatch(/null|"a"|0\.5|\], 2|7|f\(\[1, 2\]\)/);
  });

  it('are not lost to a first call with an empty list', () => {
    expect(inputsFrom('python', 'f', ['f([])', 'f([1, 2])', 'f(None)'], [])).toEqual([
      'f([])',
      'f([1, 2])',
      'f([2])',
      'f([2, 1])',
      'f([1])',
    ]);
  });

  it('are varied by type, one argument at a time', () => {
    expect(inputs('', 'f([1, 2, 3], 4)')).toEqual(
      expect.arrayContaining(['f([3, 2, 1], 4)', 'f([2, 3], 4)', 'f([1, 2, 3], 5)']),
    );
  });

  it("keep Python's keywords", () => {
    expect(inputs('', 'f("a b", width=3)', 'python')).toContain('f("a b", width=4)');
  });
});
