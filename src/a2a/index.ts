export { createAgent, type Agent, type AgentOptions, type HealthReport } from './agent';
export {
  ResultStream,
  type Call,
  type CallOrigin,
  type Extension,
  type MethodHandler,
  type StreamedResult,
} from './call';
export type { CardSite, CardSkill } from './card';
export { findDialect, SPARC_EXTENSION, type Dialect } from './dialect';
export type { JsonRpcOutcome } from './dispatcher';
export { ProtocolError, requestedDialect, toProtocolError, unavailable } from './errors';
export { digestOf, isObject, parseRequestText } from './json-text';
export type { AgentServices } from './services';
export {
  DEFAULT_AGENT_LIMITS,
  DEFAULT_AGENT_SETTINGS,
  withDefaults,
  type AgentLimits,
  type AgentSettings,
  type AgentSettingsInput,
} from './settings';
export type { AgentSkill } from './skill-catalog';
export { BUILT_IN_AGENT_TYPES, parseAgentTypes, type AgentType } from './sparc/agent-types';
export type { WebhookGuard } from './tasks/task-webhooks';
export { webhookPayload } from './webhook-payload';
export { WIRE_0_3_REST } from './wire/v03-rest';
export { WIRE_1_0 } from './wire/v10';
export type { Wire } from './wire/wire';
