import { withDefaults, type Agent, type CardSite, type Wire } from '../a2a';
import type { JsonObject } from '../domain/json';
import type { Logger } from '../domain/ports/logger';
import { createUserBuilder } from './callers';
import { discoveryUrlOf } from './oidc';
import {
  DEFAULT_HTTP_SETTINGS,
  type HttpOptions,
  type HttpSettings,
  type UserBuilder,
} from './options';

function withoutEndSlash(text: string): string {
  return text.endsWith('/') ? text.slice(0, -1) : text;
}

/** An agent at an address: what the handlers share. */
export class Site {
  readonly settings: HttpSettings;
  readonly logger: Logger;
  /** Absent when callers are not authenticated. */
  readonly userBuilder?: UserBuilder;
  private readonly basePath: string;

  constructor(
    readonly agent: Agent,
    private readonly options: HttpOptions = {},
  ) {
    this.settings = withDefaults(DEFAULT_HTTP_SETTINGS, options);
    this.logger = options.logger ?? agent.logger;
    this.userBuilder = options.userBuilder ?? createUserBuilder(this.settings, this.logger);
    this.basePath = withoutEndSlash(this.settings.basePath.replace(/^\/?/, '/'));
  }

  /** The request's path below the base path, still encoded. Undefined when it lies elsewhere. */
  pathOf(request: Request): string | undefined {
    const path = withoutEndSlash(new URL(request.url).pathname);
    if (path === this.basePath) return '/';
    return path.startsWith(`${this.basePath}/`) ? path.slice(this.basePath.length) : undefined;
  }

  /** With a caller, the extended card. */
  async card(request: Request, form: Wire['form'], caller?: string): Promise<JsonObject> {
    const { publicUrl, apiKeys, oidc } = this.settings;
    const site: CardSite = {
      url: withoutEndSlash(publicUrl ?? new URL(request.url).origin + this.basePath),
      apiKeys: apiKeys.length > 0,
      oidcDiscoveryUrl: oidc && discoveryUrlOf(oidc.issuer),
      hasExtendedCard: this.userBuilder !== undefined,
    };
    const card = this.agent.card(site, form, caller);
    return this.options.cardProvider?.(card, request) ?? card;
  }
}
