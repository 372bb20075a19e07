import fc from 'fast-check';
import { disputesByAgreement, WITNESSES } from '../../../src/domain/sparc/disputes';
import { isBetter, isGreen, losesGround, type Trial } from '../../../src/domain/sparc/trial';

function trialOf(examples: number[], generated: number[], rest: Partial<Trial> = {}): Trial {
  const results = [
    { kind: 'examples' as const, failing: examples, green: examples.length === 0 },
    { kind: 'generated-tests' as const, failing: generated, green: generated.length === 0 },
  ];
  const objections = generated.map((id) => ({ test: `t${id}`, expected: '1', actual: '2' }));
  return { results, objections, shape: '', ...rest } as Trial;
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

describe('a vote against a generated test', () => {
  const witnesses = (change: (index: number) => Trial | undefined = () => undefined) =>
    Array.from({ length: WITNESSES }, (_, i) => change(i) ?? trialOf([], [0], { shape: `${i}` }));
  const withFirst = (trial: Trial) => witnesses((index) => (index === 0 ? trial : undefined));
  const giving = (actual?: string) => ({ objections: [{ test: 't0', expected: '1', actual }] });

  it('is won by enough different programs', () => {
    expect(disputesByAgreement(witnesses(), 1)!.disputes).toMatchObject([{ test: 't0' }]);
  });

  it.each([
    ['are too few', witnesses().slice(1)],
    ['have one shape', witnesses(() => trialOf([], [0]))],
    ['fail an example', withFirst(trialOf([0], [0]))],
    ['give different values', withFirst(trialOf([], [0], giving('3')))],
    ['all throw', witnesses((i) => trialOf([], [0], { shape: `${i}`, ...giving() }))],
    ['object to too many', witnesses((i) => trialOf([], [0, 1], { shape: `${i}` }))],
  ])('is lost when the witnesses %s', (_, drawn) => {
    expect(disputesByAgreement(drawn, 1)).toBeUndefined();
  });
});
