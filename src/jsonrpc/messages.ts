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
