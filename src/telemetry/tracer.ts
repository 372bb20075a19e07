import { createHash } from 'node:crypto';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Attributes, Context } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, resourceFromAttributes } from '@opentelemetry/resources';
import * as sdk from '@opentelemetry/sdk-trace-node';
import type { Logger } from '../domain/ports/logger';
import type { TaskRecord } from '../domain/task';
import { currentScope, inScope } from './scope';
import type { TraceSettings } from './settings';

const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/;
const KINDS = { server: SpanKind.SERVER, client: SpanKind.CLIENT, internal: SpanKind.INTERNAL };
const CLOSE_TIMEOUT_MS = 2000;

export interface SpanPlan {
  name: string;
  kind?: keyof typeof KINDS;
  /** A `traceparent`. Without a valid one the span starts a trace. */
  parent?: string;
  attributes?: Attributes;
}

export interface OpenSpan {
  rename(name: string): void;
  note(attributes: Attributes): void;
  /** Takes the kind of fault and never its message, which may quote a caller's text. */
  fail(type: string): void;
}

/** Has a provider of its own and registers nothing, so a host application's tracing is untouched. */
export class Tracer {
  private readonly provider: sdk.BasicTracerProvider;
  private nextSpanId?: string;

  constructor(settings: TraceSettings, logger: Logger) {
    const random = new sdk.RandomIdGenerator();
    this.provider = new sdk.BasicTracerProvider({
      resource: defaultResource().merge(resourceFromAttributes(settings.resource)),
      sampler: samplerOf(settings),
      spanProcessors: [new sdk.BatchSpanProcessor(exporterOf(settings, logger))],
      idGenerator: {
        generateTraceId: () => random.generateTraceId(),
        generateSpanId: () => this.nextSpanId ?? random.generateSpanId(),
      },
    });
  }

  async span<T>(plan: SpanPlan, work: (span: OpenSpan) => Promise<T>): Promise<T> {
    const { name, kind = 'internal', parent, attributes } = plan;
    const span = this.provider
      .getTracer('durable-sparc')
      .startSpan(name, { kind: KINDS[kind], attributes }, contextOf(parent));
    const { traceId, spanId, traceFlags } = span.spanContext();
    const traceparent = `00-${traceId}-${spanId}-0${traceFlags & 1}`;
    const open: OpenSpan = {
      rename: (to) => void span.updateName(to),
      note: (more) => void span.setAttributes(more),
      fail: (type) =>
        void span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR }),
    };
    try {
      return await inScope({ ...currentScope(), traceparent }, () => work(open));
    } catch (error) {
      const { reason, type, name } = (error ?? {}) as Record<string, unknown>;
      open.fail([reason, type, name].find((word) => typeof word === 'string') ?? 'Error');
      throw error;
    } finally {
      span.end();
    }
  }

  /**
   * The span of a task's workflow is open in no process, since any may die. Its id follows from the
   * task's, so steps can name it as their parent, and the process that ends the task sends it.
   */
  parentWithin({ id, traceparent }: TaskRecord): string | undefined {
    return traceparent?.replace(TRACEPARENT, `00-$1-${spanIdOf(id)}-$3`);
  }

  sendWorkflowSpan(task: TaskRecord): void {
    if (task.traceparent === undefined) return;
    const { state, timestamp } = task.status;
    const { verdict } = task.labels;
    const attributes = {
      'sparc.task.id': task.id,
      'sparc.task.state': state,
      'sparc.verdict': typeof verdict === 'string' ? verdict : undefined,
    };
    this.nextSpanId = spanIdOf(task.id);
    const span = this.provider
      .getTracer('durable-sparc')
      .startSpan(
        `workflow ${task.workflowType}`,
        { startTime: new Date(task.createdAt), attributes },
        contextOf(task.traceparent),
      );
    this.nextSpanId = undefined;
    if (state === 'failed') span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(timestamp));
  }

  /** Sends what waits. A collector that is down does not hold up a stop. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, CLOSE_TIMEOUT_MS);
      const done = (): void => resolve(clearTimeout(timer));
      this.provider.shutdown().then(done, done);
    });
  }
}

function spanIdOf(taskId: string): string {
  return createHash('sha256').update(taskId).digest('hex').slice(0, 16);
}

function contextOf(traceparent = ''): Context {
  const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(traceparent) ?? [];
  if (!traceId || !spanId) return ROOT_CONTEXT;
  const traceFlags = parseInt(flags, 16);
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, isRemote: true });
}

function samplerOf({ sampler, ratio }: TraceSettings): sdk.Sampler {
  const share = sampler.endsWith('always_on') ? 1 : sampler.endsWith('always_off') ? 0 : ratio;
  const root = share === 1 ? new sdk.AlwaysOnSampler() : new sdk.TraceIdRatioBasedSampler(share);
  return sampler.startsWith('parentbased_') ? new sdk.ParentBasedSampler({ root }) : root;
}

/** The SDK drops spans in silence, so the start of each outage is logged. */
function exporterOf({ url, headers }: TraceSettings, logger: Logger): sdk.SpanExporter {
  const exporter = new OTLPTraceExporter({ url, headers });
  let wasFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !wasFailing) {
          logger.warn('Spans are being dropped. Check the collector and the OTEL_ settings.', {
            reason: error.message || error.name,
          });
        }
        wasFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
