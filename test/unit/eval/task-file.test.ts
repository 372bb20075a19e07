import { readTasks, selectTasks } from '../../../bench/eval/task-file';
import { JAVASCRIPT_ROW, PYTHON_ROW, scratch } from './fixtures';

const { file, path } = scratch();
const OWN = { request: 'Write f.', language: 'python', tests: 'def test_f(): ...' };

test('a file as an editor saves it gives the same tasks as a clean one', () => {
  const clean = readTasks(file([OWN, OWN]));
  const text = `\ufeff${JSON.stringify({ ...OWN, language: ' Python' })}\r\n\r\n${JSON.stringify(OWN)}\r\n`;
  expect(clean.map(({ id }) => id)).toEqual(['1', '2']);
  expect(readTasks(file(text))).toEqual(clean);
  expect(readTasks(file(Buffer.from(text, 'utf16le')))).toEqual(clean);
});

test.each([
  ['', /holds no task/],
  [`${JSON.stringify(OWN)}\n{"request":`, /line 2: .*one JSON object a line/],
  ['null', /line 1: .*expected object/],
  [[{ ...OWN, language: 'rust' }], /line 1: language: .*"python"/],
  [[{ ...OWN, tests: ' ' }], /tests: must not be empty/],
  [[{ ...OWN, soluton: 'x' }], /soluton/],
  [[OWN, { ...OWN, id: 1 }], /two tasks with the id 1/],
])('a bad file is refused with its cause: %j', (content, message) => {
  expect(() => readTasks(file(content))).toThrow(message);
});

test('a missing file is named', () => {
  expect(() => readTasks(path())).toThrow(/Cannot read .*does not exist/);
});

test('a helper that the baselines get in their prefix is in the request of every arm', () => {
  const [javascript, python] = readTasks(file([JAVASCRIPT_ROW, PYTHON_ROW]));
  expect(javascript!.request).toContain('const twice = (n) => 2 * n');
  expect(javascript!.functionName).toBe('halveIt');
  expect(python!.functionName).toBe('halve');
});

test('a selection takes whole ids, never a part of a number', () => {
  const all = readTasks(file([10, 0, 2, 4].map((n) => ({ ...OWN, id: `Set/${n}` }))));
  const ids = (selection) => selectTasks(all, selection).map(({ id }) => id);
  expect(ids({ tasks: '0, set/4,0' })).toEqual(['Set/0', 'Set/4']);
  expect(ids({ every: 2 })).toEqual(['Set/10', 'Set/2']);
  expect(ids({ every: 2, limit: 1 })).toEqual(['Set/10']);
  expect(() => ids({ tasks: '1' })).toThrow('No task has the id 1');
});
