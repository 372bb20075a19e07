import { report, wilson } from '../../../bench/eval/report';
import { RESULT } from './fixtures';

test.each([
  [5, 10, 0.2366, 0.7634],
  [0, 10, 0, 0.2775],
  [10, 10, 0.7225, 1],
  [81, 263, 0.2553, 0.3662],
])('the interval of %d in %d is Wilson’s', (hits, total, low, high) => {
  expect(wilson(hits, total)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});

test('each share has its own base, and a task that one arm lacks counts for none', () => {
  const ours = [
    { seconds: 1 },
    { seconds: 4, disputes: 1 },
    { disputes: 2, right: false },
    { completed: false, disputes: 1 },
    { completed: false },
    { right: false },
  ].map((fields, index) => ({ ...RESULT, ...fields, task: String(index) }));
  const plain = ours.slice(0, 5).map(({ task }) => ({ ...RESULT, task, arm: 'plain' }));
  const tasks = ours.map(({ task }) => task);
  const text = report([...ours, ...plain], ['plain', 'durable-sparc'], tasks);
  const cell = (name: string) =>
    text
      .split('\n')
      .find((line) => line.startsWith(`| ${name}`))!
      .split('|')[3]!
      .trim();
  expect(cell('Best attempt is right')).toBe('4 of 5, 80% (38–96)');
  expect(cell('Completed, but wrong')).toMatch(/^1 of 3,/);
  expect(cell('Right, but failed')).toMatch(/^2 of 4,/);
  expect(cell('Completed on a dispute')).toBe('2');
  expect(cell('Of those, wrong')).toBe('1');
  expect(cell('Tokens a task')).toBe('100');
  expect(cell('Time a task')).toBe('2.5 s (2 timed)');
  expect(text).toContain('gains 0 right programs and loses 1');
  expect(text).toContain('5 of 6 tasks are done. Run the same command again');
});
