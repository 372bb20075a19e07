import { ConsoleLogger, JsonLogger, LogLevel } from '../../../src/hosts/loggers';

test("an entry stays one line, keeps its own fields, and drops an error's request", () => {
  const lines: string[] = [];
  const error = Object.assign(new Error('Refused.'), { request: 'secret' });
  for (const Kind of [JsonLogger, ConsoleLogger]) {
    const logger = new Kind(LogLevel.WARN, (line) => lines.push(line));
    logger.info('Too quiet');
    logger.warn('One\ntwo\x1b[2J', { error, level: 'forged' });
  }
  expect(lines).toHaveLength(2);
  expect(lines.join()).not.toMatch(/\p{Cc}|secret/u);
  expect(JSON.parse(lines[0])).toMatchObject({ level: 'warn', error: { message: 'Refused.' } });
});

test('a context that is not JSON does not cost the entry', () => {
  const lines: string[] = [];
  const context: any = {};
  context.self = context;
  new JsonLogger('debug', (line) => lines.push(line)).error('Kept', context);
  expect(JSON.parse(lines[0]).msg).toBe('Kept');
});

test('an unknown level is refused, not taken for debug', () => {
  expect(() => new JsonLogger('loud' as any)).toThrow('one of debug, info, warn, error');
});
