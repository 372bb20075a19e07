export { ANONYMOUS_CALLER } from './admission';
export { createUserBuilder } from './callers';
export {
  createCardHandler,
  createHealthHandler,
  createHttpHandler,
  createJsonRpcHandler,
  createRestHandler,
} from './handlers';
export {
  DEFAULT_HTTP_SETTINGS,
  type AgentCardProvider,
  type HttpHandler,
  type HttpOptions,
  type HttpSettings,
  type OidcSettings,
  type UserBuilder,
} from './options';
