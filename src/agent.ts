import { createAgent, type Agent } from './a2a';
import type { Health } from './health';
import { createHttpHandler } from './http';
import type { HttpHandler } from './http/options';
import type { Services } from './services';

export function assembleAgent(services: Services, health: () => Promise<Health>): Agent {
  const { store, engine, author, logger, parts, webhooks, agentSettings } = services;
  return createAgent({
    store,
    engine,
    answerer: author,
    logger,
    skills: parts.skills,
    webhookGuard: webhooks,
    health: async () => (await health()).parts,
    settings: agentSettings,
  });
}

export function assembleHandler(
  { config, parts }: Services,
  agent: Agent,
  basePath: string,
): HttpHandler {
  const { userBuilder, cardProvider } = parts;
  return createHttpHandler(agent, { ...config.http, basePath, userBuilder, cardProvider });
}
