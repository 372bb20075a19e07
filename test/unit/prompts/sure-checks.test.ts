import { ratedChecks, sureChecks } from '../../../src/model/prompts/sure-checks';

/** Each line is three tokens: the call, the expected value, and the line's end. */
function callsKept(language, lines: [string, string, number][], inputProbability = 0.1) {
  let reply = '';
  const confidence = lines.flatMap(([call, value, probability]) => {
    const pieces =
      language === 'python'
        ? [`assert ${call}`, ` == ${value}`, '\n']
        : [`assert.deepStrictEqual(${call},`, ` ${value});`, '\n'];
    return pieces.map((piece, index) => ({
      end: (reply += piece).length,
      probability: [inputProbability, probability, 0.5][index],
    }));
  });
  const examples = [{ call: 'f(0)', expected: '0' }];
  return sureChecks(ratedChecks(language, reply, confidence, examples)).map(({ call }) => call);
}

describe.each(['typescript', 'python'])('in %s', (language) => {
  test('a doubtful expected value is left out, however unlikely the input was', () => {
    const kept = callsKept(language, [
      ['f(1)', '1', 1],
      ['f(2)', '5', 0.9],
      ['f("), ==")', '9', 0.99],
    ]);
    expect(kept).toEqual(['f(1)', 'f("), ==")']);
  });

  test('a guess does not become sure by being copied, and an example is not a new test', () => {
    const kept = callsKept(language, [
      ['f(0)', '0', 1],
      ['f(2)', '5', 0.3],
      ['f(2)', '5', 1],
    ]);
    expect(kept).toEqual([]);
  });

  test('the two likeliest stand in when none is sure', () => {
    const kept = callsKept(language, [
      ['f(1)', '1', 0.85],
      ['f(2)', '4', 0.9],
      ['f(3)', '9', 0.95],
    ]);
    expect(kept).toEqual(['f(2)', 'f(3)']);
  });
});
