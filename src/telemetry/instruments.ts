import type { Logger } from '../domain/ports/logger';
import { Metrics } from './metrics';
import type { TraceSettings } from './settings';
import type * as TracerModule from './tracer';

export interface Instruments {
  metrics: Metrics;
  /** Absent while tracing is off. */
  tracer?: TracerModule.Tracer;
  logger: Logger;
}

export function createInstruments(tracing: TraceSettings | undefined, logger: Logger): Instruments {
  const metrics = new Metrics();
  if (!tracing) return { metrics, logger };
  // Loaded here, so that a process without tracing never loads OpenTelemetry's SDK.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { Tracer } = require('./tracer') as typeof TracerModule;
  return { metrics, logger, tracer: new Tracer(tracing, logger) };
}
