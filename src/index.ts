export { whileHeartbeating } from '../activities/heartbeat';
export { publishArtifact, taskFiles, type SkillFiles } from '../activities/task/skill-files';
export type { AgentSkill } from './a2a';
export {
  ConfigError,
  loadHostConfig as loadConfig,
  type Config,
  type Role,
  type Variables,
} from './config';
export { DataFolderBusyError, findServer } from './app/data-folder';
export { diagnose, type SetupFinding as Finding } from './app/diagnosis';
export {
  ContextOverflowError,
  ModelBusyError,
  PermanentError,
  UnavailableError,
} from './domain/errors';
export type { PartHealth, Progress, ProgressListener } from './domain/ports/health';
export type { LogContext, Logger, LogLevel } from './domain/ports/logger';
export type {
  AssistantMessage,
  ConverseReply,
  ConverseRequest,
  Model,
  ModelCall,
  ModelMessage,
  ModelProfile,
  ModelReply,
  ModelRequest,
  ModelUsage,
  ToolCall,
  ToolDefinition,
  ToolResult,
  UserMessage,
} from './domain/ports/model';
export type { Skill } from './domain/skill';
export { startAgent, type SparcAgent } from './app/embedded-agent';
export type { Health } from './app/health';
export type { AgentCardProvider, UserBuilder } from './http/options';
export * from './nest';
export type { SparcOptions, SparcParts } from './app/options';
export { startServer, type RunningServer } from './nest/server';
