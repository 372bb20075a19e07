import { envelopeProblem, idOf } from './envelope';
import {
  JsonRpcError,
  JsonRpcErrorCode,
  type JsonRpcCall,
  type JsonRpcFailure,
  type JsonRpcHandler,
  type JsonRpcId,
  type JsonRpcRequest,
  type JsonRpcResponse,
} from './messages';

export interface UnexpectedError {
  error: unknown;
  /** Also sent to the caller, as `data.reference`. */
  reference: string;
  method: string;
}

export interface JsonRpcRouterOptions {
  /** Receives each exception that is not a `JsonRpcError`. Default: standard error. */
  logError?: (entry: UnexpectedError) => void;
  /** Most calls in one batch. Default: 100. */
  maxBatchSize?: number;
  /** Most levels of objects and arrays in one request, itself included. Default: 64. */
  maxDepth?: number;
}

function logToConsole({ error, reference, method }: UnexpectedError): void {
  console.error('JSON-RPC method %s failed (reference %s):', method, reference, error);
}

function failure(id: JsonRpcId, error: JsonRpcError): JsonRpcFailure {
  return { jsonrpc: '2.0', id, error: error.toJSON() };
}

function invalidRequest(id: JsonRpcId, reason: string): JsonRpcFailure {
  const error = new JsonRpcError(JsonRpcErrorCode.InvalidRequest, 'Invalid Request', { reason });
  return failure(id, error);
}

/**
 * A strict JSON-RPC 2.0 router that knows no transport.
 *
 * @example
 * const router = new JsonRpcRouter().register('ping', () => 'pong');
 * await router.process('{"jsonrpc": "2.0", "id": 1, "method": "ping"}');
 * // { jsonrpc: '2.0', id: 1, result: 'pong' }
 */
export class JsonRpcRouter<Context = void> {
  private readonly handlers = new Map<string, JsonRpcHandler<Context>>();
  private readonly logError: (entry: UnexpectedError) => void;
  private readonly maxBatchSize: number;
  private readonly maxDepth: number;

  constructor(options: JsonRpcRouterOptions = {}) {
    this.logError = options.logError ?? logToConsole;
    this.maxBatchSize = options.maxBatchSize ?? 100;
    this.maxDepth = options.maxDepth ?? 64;
  }

  register(method: string, handler: JsonRpcHandler<Context>): this {
    if (method.startsWith('rpc.')) {
      throw new Error(`JSON-RPC reserves names that start with "rpc.": rename "${method}".`);
    }
    if (this.handlers.has(method)) {
      throw new Error(`The method "${method}" is already registered: give this one another name.`);
    }
    this.handlers.set(method, handler);
    return this;
  }

  /** Runs one request. Gives its response, or `null` for a notification. */
  dispatch(request: unknown, context: Context): Promise<JsonRpcResponse | null> {
    return this.answer(request, context, false);
  }

  /** Runs requests side by side. Gives their responses in order, without the notifications. */
  async dispatchBatch(requests: readonly unknown[], context: Context): Promise<JsonRpcResponse[]> {
    const refusal = this.refuseBatch(requests);
    if (refusal) return [refusal];
    const responses = await Promise.all(requests.map((one) => this.answer(one, context, true)));
    return responses.filter((response) => response !== null);
  }

  /** Takes JSON text or parsed JSON, single or batch. Gives `null` when nothing is to be sent. */
  async process(
    input: unknown,
    context: Context,
  ): Promise<JsonRpcResponse | JsonRpcResponse[] | null> {
    let body: unknown;
    try {
      body = typeof input === 'string' ? JSON.parse(input.replace(/^\uFEFF/, '')) : input;
    } catch {
      return failure(null, new JsonRpcError(JsonRpcErrorCode.ParseError, 'Parse error'));
    }
    if (!Array.isArray(body)) return this.dispatch(body, context);
    const refusal = this.refuseBatch(body);
    if (refusal) return refusal;
    const responses = await this.dispatchBatch(body, context);
    return responses.length > 0 ? responses : null;
  }

  /** The response for an exception; also for one that comes later, in the middle of a stream. */
  failureOf(error: unknown, { id, method }: Pick<JsonRpcCall, 'id' | 'method'>): JsonRpcFailure {
    if (error instanceof JsonRpcError) return failure(id, error);
    const entry = { error, method, reference: crypto.randomUUID() };
    try {
      this.logError(entry);
    } catch {
      // A broken logger must cost neither the caller its answer nor the operator the log line.
      logToConsole(entry);
    }
    const data = { reference: entry.reference };
    return failure(id, new JsonRpcError(JsonRpcErrorCode.InternalError, 'Internal error', data));
  }

  private refuseBatch(requests: readonly unknown[]): JsonRpcFailure | undefined {
    if (!Array.isArray(requests) || requests.length === 0) {
      return invalidRequest(null, 'A batch must be an array of at least one request.');
    }
    if (requests.length > this.maxBatchSize) {
      const limit = `The batch size limit is ${this.maxBatchSize} calls`;
      return invalidRequest(null, `${limit}, and this batch has ${requests.length}: split it.`);
    }
    return undefined;
  }

  private async answer(
    request: unknown,
    context: Context,
    inBatch: boolean,
  ): Promise<JsonRpcResponse | null> {
    const problem = envelopeProblem(request, this.maxDepth);
    if (problem) return invalidRequest(idOf(request), problem);
    const { id, method, params } = request as JsonRpcRequest;
    const call: JsonRpcCall = { id: id ?? null, method, inBatch, isNotification: id === undefined };
    let response: JsonRpcResponse;
    try {
      const handler = this.handlers.get(method);
      if (!handler) throw new JsonRpcError(JsonRpcErrorCode.MethodNotFound, 'Method not found');
      const result = await handler(params, context, call);
      response = { jsonrpc: '2.0', id: call.id, result: result ?? null };
    } catch (error) {
      response = this.failureOf(error, call);
    }
    return call.isNotification ? null : response;
  }
}
