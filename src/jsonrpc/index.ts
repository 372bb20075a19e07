export { JsonRpcError, JsonRpcErrorCode, type InvalidField } from './messages';
export type {
  JsonRpcCall,
  JsonRpcErrorObject,
  JsonRpcFailure,
  JsonRpcHandler,
  JsonRpcId,
  JsonRpcParams,
  JsonRpcRequest,
  JsonRpcResponse,
  JsonRpcSuccess,
} from './messages';
export { JsonRpcRouter, type JsonRpcRouterOptions, type UnexpectedError } from './router';
