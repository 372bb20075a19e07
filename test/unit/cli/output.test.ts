import fc from 'fast-check';
import { Activity } from '../../../src/cli/output/activity';
import { safeJson, safeText } from '../../../src/cli/output/safe-text';
import { TaskProgress } from '../../../src/cli/output/task-progress';
import { summarize } from '../../../src/cli/output/task-summary';
import { taskTable } from '../../../src/cli/output/task-table';
import { Terminal } from '../../../src/cli/output/terminal';

const CONTROL = /[^\P{Cc}\t\n]|\u202e/u;
const NOISY = 'a\x1b[2Jb\x1b]0;title\x07\x9b\x08\u202ec';

function screen(isTTY: boolean) {
  const stream = {
    isTTY,
    text: '',
    write: (text: string) => (stream.text += text),
    on: () => undefined,
  };
  const terminal = new Terminal(stream, stream);
  const activity = new Activity(terminal);
  return { stream, terminal, activity, progress: new TaskProgress(terminal, activity) };
}

const status = (text: string, state = 'TASK_STATE_WORKING') => ({
  state,
  message: { messageId: 'm', role: 'ROLE_AGENT' as const, parts: [{ text }] },
});

const chunk = (artifactId: string, text: string, append = true) => ({
  artifactUpdate: { artifact: { artifactId, parts: [{ text }] }, append },
});

afterEach(() => jest.useRealTimers());

test('no text keeps a control character, and JSON keeps its value', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...NOISY, '\r', '\x7f', '😀') }), (text) => {
      expect(safeText(text) + safeJson(text)).not.toMatch(CONTROL);
      expect(JSON.parse(safeJson(text))).toBe(text);
    }),
    { seed: 1 },
  );
  expect(safeText('\x1b[31mré\x1b[0m\td\r\n😀')).toBe('ré\td\n😀');
});

test('no field of a task passes a control character to a summary, table or progress line', () => {
  const { stream, terminal, progress } = screen(false);
  const evidence = { verdict: NOISY, notVerified: [`x${NOISY}`], disputed: [{ test: NOISY }] };
  const task = {
    id: NOISY,
    contextId: NOISY,
    status: status(NOISY),
    history: [{ ...status(NOISY).message, role: 'ROLE_USER' as const }],
    metadata: { sparc: { phase: NOISY } },
    artifacts: [
      { artifactId: NOISY },
      { artifactId: 'e', name: 'evidence.json', parts: [{ data: evidence }] },
    ],
  };
  progress.show({ task });
  terminal.error(NOISY);
  terminal.result(summarize(task, { colors: terminal.colors, commandLine: (...w) => w.join(' ') }));
  terminal.result(taskTable([task], terminal.colors, 200));
  expect(stream.text).toContain('Not verified  xab');
  expect(stream.text).not.toMatch(CONTROL);
});

test('a pipe gets each step once, and neither streamed text nor a flood of percentages', () => {
  const { stream, activity, progress } = screen(false);
  for (let done = 0; done <= 1000; done++) activity.report({ label: 'Get', done, total: 1000 });
  const statusUpdate = { status: status('Writing'), metadata: { sparc: { phase: 'refinement' } } };
  [{ statusUpdate }, chunk('a', 'token'), { statusUpdate }].forEach((event) =>
    progress.show(event),
  );
  const lines = stream.text.trimEnd().split('\n');
  expect(lines).toHaveLength(13);
  expect(lines.slice(-3)).toEqual(['Get: 100% (1000 of 1000)', 'Refinement', '  Writing']);
});

test('a terminal shows one streamed reply unmixed, and a retried reply replaces its first try', () => {
  jest.useFakeTimers();
  const { stream, activity, progress } = screen(true);
  activity.begin('Working');
  const events = [
    chunk('a', 'lost'),
    chunk('a', 'one\x07', false),
    chunk('b', 'x'),
    chunk('a', ' two'),
  ];
  events.forEach((event) => progress.show(event));
  jest.advanceTimersByTime(150);
  expect(stream.text).toContain('│ one two\n');
  stream.text = '';
  activity.end();
  expect(stream.text).toBe('\r\x1b[2A\x1b[J');
});
