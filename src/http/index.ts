export { ANONYMOUS_CALLER } from './admission';
export { createUserBuilder } from './callers';
export {
  createCardHandler,
  createHealthHandler,
  createHttpHandler,
  createJsonRpcHandler,
  createMetricsHandler,
  createRestHandler,
  isAgentRoute,
} from './handlers';
export { createNodeJsonRpcHandler, type NodeJsonRpcHandler } from './node-json-rpc';
export {
  DEFAULT_HTTP_SETTINGS,
  type AgentCardProvider,
  type HttpHandler,
  type HttpOptions,
  type HttpSettings,
  type HostRequest,
  type OidcSettings,
  type UserBuilder,
} from './options';
export { findRestBasePath } from './rest';
export { normalBasePath, pathBelow } from './site';
