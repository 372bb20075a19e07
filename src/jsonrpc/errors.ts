import type { JsonRpcErrorObject } from './messages';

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
