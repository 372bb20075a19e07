import fc from 'fast-check';
import { isBetter, isGreen, losesGround, type Trial } from '../../../src/domain/sparc/trial';

function trialOf(examples: number[], generated: number[]): Trial {
  const results = [
    { kind: 'examples' as const, failing: examples, green: examples.length === 0 },
    { kind: 'generated-tests' as const, failing: generated, green: generated.length === 0 },
  ];
  return { results } as Trial;
}

const failing = fc.subarray([0, 1, 2]);
const trials = fc.tuple(failing, failing).map((lists) => trialOf(...lists));

describe('the ranking of attempts', () => {
  it('has no cycle, and never holds back green code', () => {
    const property = fc.property(trials, trials, trials, (a, b, c) => {
      expect(isBetter(a, b) && isBetter(b, a)).toBe(false);
      if (isBetter(a, b) && isBetter(b, c)) expect(isBetter(a, c)).toBe(true);
      if (isGreen(a) && !isGreen(b)) expect(isBetter(a, b) && !losesGround(b, a)).toBe(true);
    });
    fc.assert(property, { seed: 6, numRuns: 1000 });
  });

  it('puts one example above any number of generated tests', () => {
    const [before, after] = [trialOf([0], []), trialOf([], [0, 1, 2])];
    expect([isBetter(after, before), losesGround(before, after)]).toEqual([true, false]);
    expect(losesGround(after, before)).toBe(true);
  });

  it('lets no gain excuse a broken test of the same rank', () => {
    expect(losesGround(trialOf([], [0, 1]), trialOf([], [2]))).toBe(true);
    expect(losesGround(trialOf([0, 1], []), trialOf([2], []))).toBe(true);
  });
});
