import type { LogContext, Logger, LogLevel as Level } from '../domain/ports/logger';

export type LogLevel = Level;

/** From the most talkative to the least. */
export const LogLevel = { DEBUG: 'debug', INFO: 'info', WARN: 'warn', ERROR: 'error' } as const;

const LEVELS: LogLevel[] = Object.values(LogLevel);

type Write = (line: string) => void;

const toStandardError: Write = (line) => console.error('%s', line);

function jsonValue(_name: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  // An error's other fields are left out: a provider's holds the whole request.
  if (value instanceof Error)
    return { type: value.name, message: value.message, stack: value.stack };
  return value;
}

function jsonOf(fields: LogContext, fallback: LogContext = {}): string {
  try {
    return JSON.stringify(fields, jsonValue);
  } catch {
    return JSON.stringify({ ...fallback, context: 'Not JSON.' });
  }
}

abstract class LineLogger implements Logger {
  private readonly least: number;

  /** Writes entries of `level` and above, by default to standard error. */
  constructor(
    level: LogLevel = LogLevel.INFO,
    private readonly write: Write = toStandardError,
  ) {
    this.least = LEVELS.indexOf(level);
    if (this.least < 0) throw new RangeError(`A log level is one of ${LEVELS.join(', ')}.`);
  }

  readonly debug = this.at('debug');
  readonly info = this.at('info');
  readonly warn = this.at('warn');
  readonly error = this.at('error');

  protected abstract format(level: LogLevel, message: string, context?: LogContext): string;

  private at(level: LogLevel): Logger[LogLevel] {
    return (message, context) => {
      if (LEVELS.indexOf(level) >= this.least) this.write(this.format(level, message, context));
    };
  }
}

/** One line for each entry, for people. */
export class ConsoleLogger extends LineLogger {
  protected format(level: LogLevel, message: string, context?: LogContext): string {
    const line = `${level.toUpperCase()} ${message}${context ? ` ${jsonOf(context)}` : ''}`;
    return `${new Date().toISOString()} ${line.replace(/\p{Cc}/gu, ' ')}`;
  }
}

/** One JSON object for each entry, with `level`, `time` and `msg`. */
export class JsonLogger extends LineLogger {
  protected format(level: LogLevel, msg: string, context?: LogContext): string {
    const entry = { level, time: new Date().toISOString(), msg };
    return jsonOf({ ...context, ...entry }, entry);
  }
}

const ignore: Logger[LogLevel] = () => undefined;

export class NoopLogger implements Logger {
  readonly debug = ignore;
  readonly info = ignore;
  readonly warn = ignore;
  readonly error = ignore;
}
