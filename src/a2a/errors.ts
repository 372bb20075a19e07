import { randomUUID } from 'node:crypto';
import { ModelBusyError, TaskFullError, UnavailableError } from '../domain/errors';
import type { JsonObject } from '../domain/json';
import type { Logger } from '../domain/ports/logger';
import { JsonRpcError } from '../jsonrpc';
import { type Dialect, findDialect } from './dialect';

const A2A = 'a2a-protocol.org';
const OURS = 'durable-sparc';

/** Each reason's JSON-RPC code, HTTP status, `google.rpc.Code` and defining domain. */
const REASONS = {
  PARSE_ERROR: [-32700, 400, 'INVALID_ARGUMENT', A2A],
  INVALID_REQUEST: [-32600, 400, 'INVALID_ARGUMENT', A2A],
  METHOD_NOT_FOUND: [-32601, 404, 'NOT_FOUND', A2A],
  INVALID_PARAMS: [-32602, 400, 'INVALID_ARGUMENT', A2A],
  INTERNAL_ERROR: [-32603, 500, 'INTERNAL', A2A],
  TASK_NOT_FOUND: [-32001, 404, 'NOT_FOUND', A2A],
  TASK_NOT_CANCELABLE: [-32002, 400, 'FAILED_PRECONDITION', A2A],
  UNSUPPORTED_OPERATION: [-32004, 400, 'FAILED_PRECONDITION', A2A],
  CONTENT_TYPE_NOT_SUPPORTED: [-32005, 400, 'INVALID_ARGUMENT', A2A],
  EXTENDED_AGENT_CARD_NOT_CONFIGURED: [-32007, 400, 'FAILED_PRECONDITION', A2A],
  VERSION_NOT_SUPPORTED: [-32009, 400, 'FAILED_PRECONDITION', A2A],
  KEY_NOT_FOUND: [-32001, 404, 'NOT_FOUND', OURS],
  UNAUTHENTICATED: [-32040, 401, 'UNAUTHENTICATED', OURS],
  ACCESS_DENIED: [-32041, 403, 'PERMISSION_DENIED', OURS],
  LIMIT_REACHED: [-32042, 429, 'RESOURCE_EXHAUSTED', OURS],
  UNAVAILABLE: [-32050, 503, 'UNAVAILABLE', OURS],
  ANSWER_FAILED: [-32051, 502, 'INTERNAL', OURS],
} as const;

export type ErrorReason = keyof typeof REASONS;

export interface FieldViolation {
  field: string;
  description: string;
}

export interface ErrorDetails {
  metadata?: Record<string, string>;
  violations?: FieldViolation[];
  /** In place of the reason's usual status. */
  httpStatus?: number;
  retryAfterSeconds?: number;
}

/** An error fit to show a caller, in any binding. Its `data` is a list of `google.rpc` details. */
export class ProtocolError extends JsonRpcError {
  readonly httpStatus: number;
  readonly rpcStatus: string;
  readonly retryAfterSeconds?: number;
  readonly violations?: FieldViolation[];

  constructor(
    readonly reason: ErrorReason,
    message: string,
    { metadata, violations, httpStatus, retryAfterSeconds }: ErrorDetails = {},
  ) {
    const [code, usualStatus, rpcStatus, domain] = REASONS[reason];
    const data: JsonObject[] = [
      { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain, metadata },
    ];
    if (violations) {
      const fieldViolations = violations.map((violation) => ({ ...violation }));
      data.unshift({ '@type': 'type.googleapis.com/google.rpc.BadRequest', fieldViolations });
    }
    super(code, message, data);
    this.httpStatus = httpStatus ?? usualStatus;
    this.rpcStatus = rpcStatus;
    this.retryAfterSeconds = retryAfterSeconds;
    this.violations = violations;
  }

  /** The Go client for 0.3 decodes `data` only as an object, so that dialect wraps the list. */
  inDialect(dialect: Dialect | undefined): JsonRpcError {
    if (dialect !== '0.3') return this;
    return new JsonRpcError(this.code, this.message, { details: this.data });
  }
}

export function invalidFields(violations: FieldViolation[]): ProtocolError {
  const list = violations.map(({ field, description }) => `${field} ${description}`).join('; ');
  return new ProtocolError('INVALID_PARAMS', `Invalid params: ${list}`, { violations });
}

export function invalidField(field: string, description: string): ProtocolError {
  return invalidFields([{ field, description }]);
}

export function taskNotFound(...ids: string[]): ProtocolError {
  return new ProtocolError('TASK_NOT_FOUND', `Task not found: ${ids.join(', ')}`, {
    metadata: { taskId: ids.join(',') },
  });
}

export function unsupported(message: string): ProtocolError {
  return new ProtocolError('UNSUPPORTED_OPERATION', `Unsupported operation: ${message}`);
}

export function unavailable(message: string, metadata?: Record<string, string>): ProtocolError {
  return new ProtocolError('UNAVAILABLE', message, { metadata, retryAfterSeconds: 2 });
}

/** What a caller may know of an exception. The rest goes to the log. */
export function toProtocolError(error: unknown, logger: Logger): ProtocolError {
  if (error instanceof ProtocolError) return error;
  if (error instanceof TaskFullError) {
    return new ProtocolError('LIMIT_REACHED', `Limit reached: ${error.message}`);
  }
  if (error instanceof UnavailableError || error instanceof ModelBusyError) {
    const part = error instanceof UnavailableError ? error.part : 'model';
    logger.warn('A request was refused because a dependency is down', { part, error });
    return unavailable(`A part of this agent is unavailable (${part}). Retry shortly.`, { part });
  }
  const reference = randomUUID();
  logger.error('A request failed', { reference, error });
  return new ProtocolError('INTERNAL_ERROR', `Internal error (log reference ${reference})`, {
    metadata: { reference },
  });
}

/** Refuses a version that is not served. Undefined when the caller named none. */
export function requestedDialect(version: string | undefined): Dialect | undefined {
  if (!version?.trim()) return undefined;
  const dialect = findDialect(version);
  if (dialect) return dialect;
  throw new ProtocolError(
    'VERSION_NOT_SUPPORTED',
    `A2A version ${JSON.stringify(version.slice(0, 40))} is not supported. Use 1.0 or 0.3.`,
    { metadata: { supportedVersions: '1.0,0.3' } },
  );
}
