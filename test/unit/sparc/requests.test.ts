import fc from 'fast-check';
import { Meter } from '../../../src/domain/sparc/budget';
import { languageOfRequest } from '../../../src/domain/language';
import {
  groupRequirements,
  mergeSpecification,
  requirementsIn,
} from '../../../src/domain/sparc/requirements';

it.each([
  ['Write a PYTHON3 function.', 'python'],
  ['Port this JavaScript to Python.', 'python'],
  ['Write TypeScript that works like the Python original.', 'typescript'],
  ['Write slugify in JS.', 'javascript'],
  ['Write a function that reads a .json file.', undefined],
])('takes the language of %j as %s', (request, language) => {
  expect(languageOfRequest(request)).toBe(language);
});

describe('requirements', () => {
  it.each([
    '1. One\r\n2) Two\r\n',
    '# Spec\n\n- **R1:** One\n- **R2:** Two\n   1. A detail\n',
    '* One\n* Two\n\n## Assumptions\n\n1. Not a requirement\n',
  ])('are found in %j', (markdown) => expect(requirementsIn(markdown)).toEqual(['One', 'Two']));

  it('come from the request when the model lists none', () => {
    const merged = mergeSpecification('Sure!', 'Sort it. Keep ties.', [], []);
    expect(requirementsIn(merged)).toEqual(['Sort it.', 'Keep ties.']);
  });

  it('are each analysed once, under their own number', () => {
    const sizes = fc.constantFrom('small' as const, 'large' as const);
    const property = fc.property(fc.nat(40), sizes, (count, size) => {
      const all = Array.from({ length: count }, (_, index) => `need ${index + 1}`);
      const lines = groupRequirements(all, size).flatMap((group) => group.requirements.split('\n'));
      expect(lines).toEqual(all.map((text, index) => `R${index + 1}. ${text}`));
    });
    fc.assert(property, { seed: 6 });
  });
});

it('refuses the model call that would pass a budget, and names the limit', () => {
  const meter = new Meter({ maxModelCalls: 2, maxTokens: 10, maxSeconds: 1 });
  meter.reserveCall('specification');
  meter.add('specification', { inputTokens: 6, outputTokens: 4 });
  expect(() => meter.reserveCall('refinement')).toThrow(/maxTokens \(10\)/);
  expect(meter.callsLeft).toBe(1);
});
