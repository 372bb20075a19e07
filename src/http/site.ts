import { withDefaults, type Agent, type CardSite, type Wire } from '../a2a';
import type { JsonObject } from '../domain/json';
import type { Logger } from '../domain/ports/logger';
import { createUserBuilder } from './callers';
import { discoveryUrlOf } from './oidc';
import {
  DEFAULT_HTTP_SETTINGS,
  type HttpOptions,
  type HttpSettings,
  type HostRequest,
  type UserBuilder,
} from './options';

function withoutEndSlash(text: string): string {
  return text.endsWith('/') ? text.slice(0, -1) : text;
}

/** With one slash before each segment: the root is the empty text. */
export function normalBasePath(path = ''): string {
  return ['', ...path.trim().split('/').filter(Boolean)].join('/');
}

/** The URL's path below `basePath`, still encoded. Undefined when it lies elsewhere. */
export function pathBelow(basePath: string, url: string): string | undefined {
  const path = withoutEndSlash(new URL(url).pathname);
  if (path === basePath) return '/';
  return path.startsWith(`${basePath}/`) ? path.slice(basePath.length) : undefined;
}

/** An agent at an address: what the handlers share. */
export class Site {
  readonly settings: HttpSettings;
  readonly logger: Logger;
  /** Absent when callers are not authenticated. */
  readonly userBuilder?: UserBuilder;
  readonly metrics?: () => Promise<string>;
  readonly native?: unknown;
  readonly peerAddress?: string;
  private readonly basePath: string;

  constructor(
    readonly agent: Agent,
    private readonly options: HttpOptions = {},
  ) {
    this.settings = withDefaults(DEFAULT_HTTP_SETTINGS, options);
    this.logger = options.logger ?? agent.logger;
    this.userBuilder = options.userBuilder ?? createUserBuilder(this.settings, this.logger);
    this.metrics = options.metrics;
    this.basePath = normalBasePath(this.settings.basePath);
  }

  /** This site as one request reached it. */
  at({ basePath = this.basePath, native, peerAddress }: HostRequest): Site {
    return Object.assign(Object.create(this) as Site, {
      basePath: normalBasePath(basePath),
      native,
      peerAddress,
    });
  }

  pathOf(request: Request): string | undefined {
    return pathBelow(this.basePath, request.url);
  }

  /** With a caller, the extended card. */
  async card(request: Request, form: Wire['form'], caller?: string): Promise<JsonObject> {
    const { publicUrl, apiKeys, oidc } = this.settings;
    // The host's own `userBuilder` takes the place of keys and tokens.
    const checksItself = this.options.userBuilder === undefined;
    const site: CardSite = {
      url: withoutEndSlash(publicUrl ?? new URL(request.url).origin + this.basePath),
      apiKeys: checksItself && apiKeys.length > 0,
      oidcDiscoveryUrl: checksItself && oidc ? discoveryUrlOf(oidc.issuer) : undefined,
      hasExtendedCard: this.userBuilder !== undefined,
    };
    const card = this.agent.card(site, form, caller);
    return this.options.cardProvider?.(card, request) ?? card;
  }
}
