import { parseAgentTypes } from '../../../src/a2a';

test('an agents file is read in any letter case, with its phases in order', () => {
  const types = parseAgentTypes({
    Planner: { phases: ['Architecture', 'specification'], options: { candidates: 2 } },
  });
  expect(types).toMatchObject([
    { id: 'planner', phases: ['specification', 'architecture'], options: { candidates: 2 } },
  ]);
});

test.each([
  [{ a: { phases: ['testing'] } }, 'a.phases must be a list of specification'],
  [{ a: { phases: [] } }, 'a.phases must name at least one phase'],
  [{ a: { options: { tdd: false } } }, 'a.options.tdd is not known'],
  [[{ id: 'a' }, { id: 'A' }], 'a is defined twice'],
  ['coder', 'must hold an object'],
])('the agents file %j is refused with its fault', (json, fault) => {
  expect(() => parseAgentTypes(json)).toThrow(fault);
});
