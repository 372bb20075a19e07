import type { Logger } from '../domain/ports/logger';
import { JsonRpcRouter, type JsonRpcCall, type JsonRpcResponse } from '../jsonrpc';
import { ResultStream, type Call, type CallOrigin, type Method } from './call';
import { limitReached, RequestRate, Tally } from './caller-limits';
import { findDialect, type Dialect } from './dialect';
import {
  ProtocolError,
  requestedDialect,
  toProtocolError,
  unavailable,
  unsupported,
} from './errors';
import { nestsDeeperThan, tooDeep } from './json-text';
import { guarded } from './results';
import type { AgentLimits } from './settings';
import { WIRE_0_3 } from './wire/v03';
import { WIRE_1_0 } from './wire/v10';
import type { Wire } from './wire/wire';

/** A shorter text is cheap to parse however deep it is, and its refusal can then carry its id. */
const SCANNED_FROM_LENGTH = 256 * 1024;

const WIRES: Record<Dialect, Wire> = { '1.0': WIRE_1_0, '0.3': WIRE_0_3 };

/** How a request that holds one call went, for a transport that has more to say than JSON-RPC. */
export interface LoneCall {
  dialect?: Dialect;
  streams?: boolean;
  error?: ProtocolError;
}

export interface JsonRpcOutcome extends LoneCall {
  /** Null when nothing is to be sent. The `result` of a streaming method is a `ResultStream`. */
  response: JsonRpcResponse | JsonRpcResponse[] | null;
}

interface Exchange {
  origin: CallOrigin;
  lone: LoneCall;
}

function dialectOf(method: Method, name: string, version: string | undefined): Dialect {
  const dialect = requestedDialect(version) ?? (method.names['0.3'] === name ? '0.3' : '1.0');
  const rightName = method.names[dialect];
  if (rightName === name) return dialect;
  const cure = rightName ? `Call ${rightName}, or leave` : 'Leave';
  throw new ProtocolError(
    'METHOD_NOT_FOUND',
    `Method not found: A2A ${dialect} has no ${name}. ${cure} out A2A-Version.`,
  );
}

/** Runs methods for any transport, within each caller's limits. */
export class Dispatcher {
  private readonly router: JsonRpcRouter<Exchange>;
  private readonly methods = new Map<string, Method>();
  private readonly running = new Set<AbortController>();
  private readonly streams = new Tally();
  private readonly rate: RequestRate;
  private closed = false;

  constructor(
    private readonly limits: AgentLimits,
    private readonly logger: Logger,
  ) {
    this.rate = new RequestRate(limits.maxRequestsPerMinute);
    this.router = new JsonRpcRouter({
      maxBatchSize: limits.maxBatchCalls,
      maxDepth: limits.maxJsonDepth,
      logError: (entry) => logger.error('A request failed', { ...entry }),
    });
  }

  get openStreams(): number {
    return this.streams.total;
  }

  register(method: Method): void {
    for (const name of new Set(Object.values(method.names))) {
      this.router.register(name, (params, exchange, rpc) =>
        this.answer(method, params, exchange, rpc),
      );
      this.methods.set(name, method);
    }
  }

  /** Answers a JSON-RPC text: a call, a notification or a batch. */
  async process(text: string, origin: CallOrigin): Promise<JsonRpcOutcome> {
    const { maxJsonDepth } = this.limits;
    if (text.length > SCANNED_FROM_LENGTH && nestsDeeperThan(text, maxJsonDepth + 1)) {
      return { response: { jsonrpc: '2.0', id: null, error: tooDeep(maxJsonDepth).toJSON() } };
    }
    const lone: LoneCall = {};
    const response = await this.router.process(text, { origin, lone });
    return { response, ...lone };
  }

  /** Runs one method with no JSON-RPC envelope. Throws only `ProtocolError`. */
  async call(name: string, params: unknown, origin: CallOrigin, wire?: Wire): Promise<unknown> {
    const method = this.methods.get(name);
    if (!method) throw new ProtocolError('METHOD_NOT_FOUND', `Method not found: ${name}`);
    return this.run(method, params, origin, wire ?? WIRES[dialectOf(method, name, origin.version)]);
  }

  /** Ends open streams and blocking calls, each with an error that says to come back. */
  close(): void {
    this.closed = true;
    for (const controller of this.running) controller.abort();
  }

  private async answer(
    method: Method,
    params: unknown,
    exchange: Exchange,
    rpc: JsonRpcCall,
  ): Promise<unknown> {
    const lone = rpc.inBatch ? {} : exchange.lone;
    try {
      lone.dialect = dialectOf(method, rpc.method, exchange.origin.version);
      lone.streams = 'stream' in method;
      if (lone.streams && rpc.inBatch && !rpc.isNotification) {
        throw unsupported(`${rpc.method} streams, so it cannot be in a batch. Send it alone.`);
      }
      const result = await this.run(method, params, exchange.origin, WIRES[lone.dialect]);
      if (rpc.isNotification && result instanceof ResultStream) result.close();
      return result;
    } catch (error) {
      lone.error = toProtocolError(error, this.logger);
      throw lone.error.inDialect(lone.dialect ?? findDialect(exchange.origin.version));
    }
  }

  private async run(
    method: Method,
    params: unknown,
    origin: CallOrigin,
    wire: Wire,
  ): Promise<unknown> {
    if (this.closed) throw unavailable('This server is shutting down. Retry shortly.');
    this.rate.spend(origin.caller);
    const controller = this.begin(origin, 'stream' in method);
    const end = (): void => controller.abort('answered');
    const call: Call = Object.assign({}, origin, { wire, signal: controller.signal });
    try {
      if ('handle' in method) return await method.handle(params, call).finally(end);
      const explain = (error: unknown): Error => toProtocolError(error, this.logger);
      return new ResultStream(guarded(await method.stream(params, call), end, explain), end);
    } catch (error) {
      end();
      throw toProtocolError(error, this.logger);
    }
  }

  /** Everything that a call holds is freed by the abort of the controller that this returns. */
  private begin({ caller, signal }: CallOrigin, streams: boolean): AbortController {
    const { maxOpenStreams } = this.limits;
    if (streams && this.streams.of(caller) >= maxOpenStreams) {
      throw limitReached('maxOpenStreams', `a caller may have ${maxOpenStreams} open streams.`);
    }
    const controller = new AbortController();
    const leave = (): void => controller.abort();
    const free = (): void => {
      signal?.removeEventListener('abort', leave);
      this.running.delete(controller);
      if (streams) this.streams.add(caller, -1);
    };
    if (streams) this.streams.add(caller, 1);
    this.running.add(controller);
    controller.signal.addEventListener('abort', free, { once: true });
    if (signal?.aborted) leave();
    else signal?.addEventListener('abort', leave, { once: true });
    return controller;
  }
}
