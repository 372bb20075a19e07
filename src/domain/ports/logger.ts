export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

export type LogContext = Record<string, unknown>;

export type Logger = Record<LogLevel, (message: string, context?: LogContext) => void>;
