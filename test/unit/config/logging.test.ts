import fs from 'node:fs';
import { parseConfig } from '../../../src/config';
import { createLogger, logProgress } from '../../../src/app/logging';

function capture(variables = {}) {
  const lines: string[] = [];
  const logger = createLogger(parseConfig(variables), { write: (line) => void lines.push(line) });
  return { logger, lines };
}

test('no configured secret reaches a log line, wherever it hides', () => {
  const { logger, lines } = capture({
    SPARC_API_KEYS: 'ci:caller"secret',
    SPARC_MODEL_KEY: 'model-secret',
    SPARC_DATABASE_URL: 'postgres://me:db-secret@host/db',
  });
  const error = Object.assign(new Error('at postgres://me:db-secret@host/db'), {
    body: 'the prompt',
  });
  logger.error('sent model-secret', { error, headers: { key: 'caller"secret' } });
  expect(lines[0]).not.toMatch(/[-"]secret|the prompt/);
  expect(JSON.parse(lines[0])).toMatchObject({
    level: 'error',
    msg: 'sent [secret]',
    error: { type: 'Error' },
  });
});

test("a user's text stays one line of JSON, and the level is kept to", () => {
  const { logger, lines } = capture({ SPARC_LOG_LEVEL: 'WARN' });
  logger.info('hidden');
  logger.warn('100%s\n\u001b[2J', { taskId: 't' });
  expect(lines).toHaveLength(1);
  expect(lines[0].trimEnd()).toMatch(/^[ -~]+$/);
  expect(JSON.parse(lines[0])).toMatchObject({ msg: '100%s\n\u001b[2J', taskId: 't' });
});

test('a download does not flood the log', () => {
  const { logger, lines } = capture();
  const report = logProgress(logger);
  for (let done = 1; done <= 1000; done++) report({ label: 'Downloading', done, total: 1000 });
  expect(lines).toHaveLength(11);
});

test('on a full disk only so many lines wait, and the log goes on once there is room', () => {
  const logger = createLogger(parseConfig({}));
  let isFull = true;
  let written = '';
  const write = jest.spyOn(fs, 'writeSync').mockImplementation((_, text: any) => {
    if (isFull) throw Object.assign(new Error('Full.'), { code: 'ENOSPC' });
    written += text;
    return text.length;
  });
  const long = 'x'.repeat(100_000);
  for (let line = 0; line < 100; line++) logger.info(long);
  isFull = false;
  logger.info(long);
  logger.info(`${long} again`);
  write.mockRestore();
  expect(Math.round(written.length / 2 ** 20)).toBe(4);
  expect(written.slice(-20)).toContain('again');
});
