// What every host's entry point exports beside its own app and handlers.
export type { LogContext, Logger } from '../domain/ports/logger';
export type { AgentCardProvider } from '../http';
export { ConsoleLogger, JsonLogger, LogLevel, NoopLogger } from './loggers';
export {
  UserBuilder,
  type AgentCardHandlerOptions,
  type JsonRpcHandlerOptions,
  type MountableAgent,
  type RestHandlerOptions,
} from './options';
