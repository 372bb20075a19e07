import type { Logger } from '../domain/ports/logger';
import type { Metrics } from './metrics';
import type { Tracer } from './tracer';

export interface Instruments {
  metrics: Metrics;
  /** Absent while tracing is off. */
  tracer?: Tracer;
  logger: Logger;
}
