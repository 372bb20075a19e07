import { AsyncLocalStorage } from 'node:async_hooks';
import type { LogContext, Logger, LogLevel } from '../domain/ports/logger';

/** What the running code works for. It follows a request or an activity through its awaits. */
export interface TraceScope {
  workflowId?: string;
  taskId?: string;
  /** The current span, as a W3C `traceparent`. */
  traceparent?: string;
}

const scopes = new AsyncLocalStorage<{ scope?: TraceScope }>();

export function currentScope(): TraceScope | undefined {
  return scopes.getStore()?.scope;
}

/** Timers and shared readers that `work` starts may outlive it, so the scope ends when it does. */
export async function inScope<T>(scope: TraceScope, work: () => Promise<T>): Promise<T> {
  const slot: { scope?: TraceScope } = { scope };
  try {
    return await scopes.run(slot, work);
  } finally {
    slot.scope = undefined;
  }
}

/** Adds the task and the trace to each line, unless the line is about another task. */
export function withScope(logger: Logger): Logger {
  const at =
    (level: LogLevel) =>
    (message: string, context?: LogContext): void => {
      const { taskId, traceparent } = currentScope() ?? {};
      const isOther = taskId && context && 'taskId' in context && context.taskId !== taskId;
      if (isOther || !(taskId || traceparent)) return logger[level](message, context);
      const trace = traceparent && { traceId: traceparent.split('-')[1] };
      logger[level](message, { ...(taskId && { taskId }), ...trace, ...context });
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
