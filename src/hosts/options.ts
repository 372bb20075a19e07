import type { Agent } from '../a2a';
import { ANONYMOUS_CALLER, type HttpOptions, type UserBuilder as FindCaller } from '../http';

/** What `startAgent` gives. */
export interface MountableAgent {
  core: Agent;
  /** The agent's own settings, such as its API keys. A handler's options win over them. */
  http: HttpOptions;
}

export interface HostOptions extends HttpOptions {
  agent: MountableAgent;
}

export type JsonRpcHandlerOptions = HostOptions;
export type AgentCardHandlerOptions = HostOptions;
export type RestHandlerOptions = HostOptions;

export type UserBuilder = FindCaller;

export const UserBuilder = {
  /** Admits everyone as one caller, from any Host and Origin. For routes that the host guards. */
  noAuthentication: (): string => ANONYMOUS_CALLER,
};
