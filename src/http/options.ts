import type { Logger } from '../domain/ports/logger';
import type { JsonObject } from '../domain/json';

/** What the host knows of one request. */
export interface HostRequest {
  /** In place of the `basePath` setting. */
  basePath?: string;
  /** The framework's own request or context, which `userBuilder` is given. */
  native?: unknown;
  /** The caller's IP address, where `native` does not hold it. */
  peerAddress?: string;
}

export type HttpHandler = (request: Request, mount?: HostRequest) => Promise<Response>;

/**
 * Names a request's caller. Undefined refuses the request with 401. `native` is the framework's own
 * request or context, with whatever its guards and middleware put there.
 */
export type UserBuilder = {
  // A method, so that a function may name its framework's type for `native`.
  build(request: Request, native?: unknown): string | undefined | Promise<string | undefined>;
}['build'];

/** Gives the card to serve, from the one that the agent made. */
export type AgentCardProvider = (
  card: JsonObject,
  request: Request,
) => JsonObject | Promise<JsonObject>;

export interface OidcSettings {
  /** Its discovery document names the keys that sign tokens. */
  issuer: string;
  audience: string;
}

export interface HttpSettings {
  /** The path that the routes lie under, such as `/agent`. */
  basePath: string;
  /** The base of every URL in the card, with any path. Default: the address that a request came to. */
  publicUrl?: string;
  apiKeys: { caller: string; key: string }[];
  oidc?: OidcSettings;
  /** With no authentication, serve anyone. Otherwise only this machine, as `localhost` or at `publicUrl`. */
  allowAnonymous: boolean;
  /** A silent stream gets a comment this often. */
  pingIntervalMs: number;
  maxBodyBytes: number;
  /**
   * Answer a lone notification whose method is unknown or whose params are bad. JSON-RPC forbids
   * that, and A2A's compatibility kit for 0.3 demands it.
   */
  answerRefusedNotifications: boolean;
}

export interface HttpOptions extends Partial<HttpSettings> {
  /** Default: the agent's. */
  logger?: Logger;
  /** Takes the place of `apiKeys` and `oidc`. */
  userBuilder?: UserBuilder;
  cardProvider?: AgentCardProvider;
  /** Gives the text of `/metrics`. Without it there is no such route. */
  metrics?: () => Promise<string>;
}

export const DEFAULT_HTTP_SETTINGS: HttpSettings = {
  basePath: '',
  apiKeys: [],
  allowAnonymous: false,
  // The official Python client gives up on a stream after 5 silent seconds.
  pingIntervalMs: 2000,
  maxBodyBytes: 16 * 1024 * 1024,
  answerRefusedNotifications: false,
};
