export type JsonRpcId = string | number | null;

export type JsonRpcParams = Record<string, unknown> | unknown[] | undefined;

export interface JsonRpcRequest {
  jsonrpc: '2.0';
  method: string;
  params?: JsonRpcParams;
  /** Absent in a notification. `null` is an id like any other. */
  id?: JsonRpcId;
}

export interface JsonRpcErrorObject {
  code: number;
  message: string;
  data?: unknown;
}

export interface JsonRpcSuccess {
  jsonrpc: '2.0';
  id: JsonRpcId;
  result: unknown;
}

export interface JsonRpcFailure {
  jsonrpc: '2.0';
  id: JsonRpcId;
  error: JsonRpcErrorObject;
}

export type JsonRpcResponse = JsonRpcSuccess | JsonRpcFailure;

/** How a method was called, so that one which streams can refuse a batch or a notification. */
export interface JsonRpcCall {
  /** `null` also for a notification. */
  id: JsonRpcId;
  method: string;
  inBatch: boolean;
  isNotification: boolean;
}

export type JsonRpcHandler<Context = void> = (
  params: JsonRpcParams,
  context: Context,
  call: JsonRpcCall,
) => unknown;

export const JsonRpcErrorCode = {
  ParseError: -32700,
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
} as const;

export interface InvalidField {
  /** The path within `params`, such as `message.parts[0].text`. */
  field: string;
  message: string;
}

/** The one kind of exception whose code, message and data reach the caller. */
export class JsonRpcError extends Error {
  override readonly name: string = 'JsonRpcError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }

  /** A -32602 whose `data.fields` lists what is wrong. */
  static invalidParams(fields: InvalidField[], message = 'Invalid params'): JsonRpcError {
    return new JsonRpcError(JsonRpcErrorCode.InvalidParams, message, { fields });
  }

  toJSON(): JsonRpcErrorObject {
    const { code, message, data } = this;
    return data === undefined ? { code, message } : { code, message, data };
  }
}
