import type { JsonObject } from '../domain/json';
import { SPARC_EXTENSION } from './dialect';
import type { Wire } from './wire/wire';

export interface CardSkill extends JsonObject {
  id: string;
  name: string;
  description: string;
  tags: string[];
  examples?: string[];
}

/** Where the agent is served, and how callers prove who they are. */
export interface CardSite {
  /** With no slash at its end. */
  url: string;
  apiKeys: boolean;
  oidcDiscoveryUrl?: string;
  hasExtendedCard: boolean;
}

export interface CardContent {
  version: string;
  skills: CardSkill[];
  /** The extension's `params`, which only the extended card has. */
  details?: JsonObject;
}

interface Scheme {
  name: string;
  /** As 0.3's JSON-RPC writes it. The other forms are ProtoJSON. */
  openApi: JsonObject;
  proto: JsonObject;
}

const API_KEY_SCHEMES: Scheme[] = [
  {
    name: 'bearer',
    openApi: { type: 'http', scheme: 'bearer' },
    proto: { httpAuthSecurityScheme: { scheme: 'Bearer' } },
  },
  {
    name: 'apiKey',
    openApi: { type: 'apiKey', in: 'header', name: 'X-API-Key' },
    proto: { apiKeySecurityScheme: { location: 'header', name: 'X-API-Key' } },
  },
];

function schemesOf({ apiKeys, oidcDiscoveryUrl: openIdConnectUrl }: CardSite): Scheme[] {
  const oidc = {
    name: 'oidc',
    openApi: { type: 'openIdConnect', openIdConnectUrl },
    proto: { openIdConnectSecurityScheme: { openIdConnectUrl } },
  };
  return [...(apiKeys ? API_KEY_SCHEMES : []), ...(openIdConnectUrl ? [oidc] : [])];
}

function securityOf(site: CardSite, form: Wire['form']): JsonObject {
  const schemes = schemesOf(site);
  if (schemes.length === 0) return {};
  const securitySchemes = Object.fromEntries(
    schemes.map(({ name, openApi, proto }) => [name, form === '0.3' ? openApi : proto]),
  );
  const requirements = schemes.map(({ name }) => ({ schemes: { [name]: { list: [] } } }));
  if (form === '1.0') return { securitySchemes, securityRequirements: requirements };
  if (form === '0.3-rest') return { securitySchemes, security: requirements };
  return { securitySchemes, security: schemes.map(({ name }) => ({ [name]: [] })) };
}

function interfacesOf(site: CardSite, form: Wire['form']): JsonObject {
  // A slash after a bare origin, and none after a path: Fastify routes /agent and /agent/ apart.
  const rpcUrl = new URL(site.url).href;
  const bindings = [
    { url: rpcUrl, transport: 'JSONRPC' },
    { url: site.url, transport: 'HTTP+JSON' },
  ];
  const supportedInterfaces = ['1.0', '0.3'].flatMap((protocolVersion) =>
    bindings.map(({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion })),
  );
  if (form === '1.0') return { supportedInterfaces };
  return {
    protocolVersion: '0.3.0',
    url: rpcUrl,
    preferredTransport: 'JSONRPC',
    additionalInterfaces: bindings,
    supportsAuthenticatedExtendedCard: site.hasExtendedCard,
    // Some 1.0 clients fetch the card without naming their version.
    supportedInterfaces: form === '0.3' ? supportedInterfaces : undefined,
  };
}

export function buildCard(content: CardContent, site: CardSite, form: Wire['form']): JsonObject {
  return {
    name: 'durable-sparc',
    description:
      'A coding agent that survives crashes, and proves that its tests failed before they passed.',
    version: content.version,
    ...interfacesOf(site, form),
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: form === '0.3-rest' ? undefined : site.hasExtendedCard,
      extensions: [
        {
          uri: SPARC_EXTENSION,
          description:
            'Task options in metadata.sparc, streams that resume from Last-Event-ID, methods to steer tasks, and sparc/transcript.',
          required: false,
          params: content.details,
        },
      ],
    },
    ...securityOf(site, form),
    defaultInputModes: ['text/plain', 'text/markdown', 'application/json', 'application/gzip'],
    defaultOutputModes: ['text/plain', 'text/markdown', 'application/json'],
    skills: content.skills,
  };
}
