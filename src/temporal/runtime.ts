import {
  DefaultLogger,
  type LogEntry,
  makeTelemetryFilterString,
  Runtime,
} from '@temporalio/worker';
import type { Logger, LogLevel } from '../domain/ports/logger';

// The SDK's info lines narrate its own life cycle, which is detail to our users.
const LEVELS: Record<LogEntry['level'], LogLevel> = {
  TRACE: 'debug',
  DEBUG: 'debug',
  INFO: 'debug',
  WARN: 'warn',
  ERROR: 'error',
};

let destination: Logger | undefined;

/** A process has one Temporal runtime. Its logs go to the latest logger; signals are left to the host. */
export function installRuntime(logger: Logger): void {
  const isInstalled = destination !== undefined;
  destination = logger;
  if (isInstalled) return;
  try {
    Runtime.install({
      logger: new DefaultLogger('INFO', forward),
      shutdownSignals: [],
      telemetryOptions: {
        logging: {
          filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }),
          forward: {},
        },
      },
    });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'IllegalStateError') throw error;
    logger.debug('Using the Temporal runtime that the host application set up');
  }
}

function forward({ level, message, meta = {} }: LogEntry): void {
  // The webhook worker runs only activities, by design.
  if (message.startsWith('No workflows registered')) return;
  // A task token lets its holder complete the activity.
  const { taskToken, error, ...context } = meta as Record<string, unknown>;
  if (error !== undefined)
    context.error = error instanceof Error ? error.stack || error.message : error;
  const isOwn = context.sdkComponent === 'workflow' || context.sdkComponent === 'activity';
  destination?.[isOwn && level === 'INFO' ? 'info' : LEVELS[level]](message, context);
}
