import { types } from 'node:util';
import { destination, pino, stdSerializers, stdTimeFunctions, type DestinationStream } from 'pino';
import type { Config } from '../config';
import type { ProgressListener } from '../domain/ports/health';
import type { LogContext, Logger, LogLevel } from '../domain/ports/logger';

/** Striking out anything shorter would garble ordinary words. */
const SHORTEST_SECRET = 8;
const MOST_WAITING_BYTES = 4 * 1024 * 1024;

/** A full disk must not end the server: lines wait for room, and those past a limit are dropped. */
function standardError(): DestinationStream {
  const stream = destination({ dest: 2, sync: true, maxLength: MOST_WAITING_BYTES });
  // A dropped line makes no attempt to write, so a full buffer would stay full for good.
  return stream.on('error', () => undefined).on('drop', () => stream.write(''));
}

/** One JSON object a line, on standard error, so that standard output stays free for results. */
export function createLogger(
  { logLevel, secrets }: Pick<Config, 'logLevel' | 'secrets'>,
  stream: DestinationStream = standardError(),
): Logger {
  const struck = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .map((secret) => JSON.stringify(secret).slice(1, -1))
    .sort((a, b) => b.length - a.length);
  const log = pino(
    {
      level: logLevel,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: {
        streamWrite: (line) =>
          struck.reduce((text, secret) => text.replaceAll(secret, '[secret]'), line),
      },
    },
    stream,
  );
  const at =
    (level: LogLevel) =>
    (message: string, context: LogContext = {}): void => {
      if (log.isLevelEnabled(level)) log[level](describeErrors(context), '%s', message);
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** An error's other fields are left out: a provider's holds the whole request. */
export function describeErrors(context: LogContext): LogContext {
  const entries = Object.entries(context).map(([name, value]) => {
    // Errors from another realm, such as Node's own under a test runner, fail `instanceof`.
    if (!(value instanceof Error || types.isNativeError(value))) return [name, value];
    const { type, message, stack } = stdSerializers.err(value);
    return [name, { type, message, stack }];
  });
  return Object.fromEntries(entries) as LogContext;
}

/** Logs each notice, and a download at every tenth. */
export function logProgress(logger: Logger): ProgressListener {
  let last: string | undefined;
  return ({ label, done, total }) => {
    const line = done && total ? `${label}: ${Math.floor((10 * done) / total) * 10}%` : label;
    if (line !== last) logger.info(line);
    last = line;
  };
}
