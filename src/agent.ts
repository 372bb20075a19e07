import { createAgent, type Agent } from './a2a';
import type { Health } from './health';
import type { HttpOptions } from './http/options';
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

export function httpOptionsOf({ config, parts }: Services): HttpOptions {
  return { ...config.http, userBuilder: parts.userBuilder, cardProvider: parts.cardProvider };
}
