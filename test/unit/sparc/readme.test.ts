import { composeReadme } from '../../../src/domain/sparc/readme';

const readmeFor = (...names: string[]) =>
  composeReadme({
    usage: 'Call it.',
    requirements: ['Sorts a | b.', 'Keeps ties.'],
    tests: names.map((name) => ({ name, asserts: true, source: '', checks: [] })),
  });

it('shows a requirement that has no test, and loses no test that has no requirement', () => {
  const readme = readmeFor('R1: ascending', 'R9: unknown');
  expect(readme).toContain('| R1. Sorts a \\| b. | R1: ascending |');
  expect(readme).toContain('| R2. Keeps ties. | none by name |');
  expect(readme).toContain('| The request as a whole | R9: unknown |');
});

it('does not show every requirement as untested when tests are named after their calls', () => {
  const readme = readmeFor('f([2, 1])', 'f([])');
  expect(readme).toContain('| R1. Sorts a \\| b.<br>R2. Keeps ties. | f([2, 1]); f([]) |');
  expect(readme).toContain('not matched one by one');
});
