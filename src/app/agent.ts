import {
  BUILT_IN_AGENT_TYPES,
  createAgent,
  parseAgentTypes,
  ProtocolError,
  type Agent,
  type AgentSettingsInput,
  type JsonRpcOutcome,
} from '../a2a';
import { ConfigError, type Config } from '../config';
import type { HttpOptions } from '../http/options';
import type { Instruments } from '../telemetry';
import type { Health } from './health';
import type { Services } from './services';
import { VERSION } from './version';

/** A longer request is not parsed again just to name its span. */
const LONGEST_NAMED = 256 * 1024;

/** The agent's settings, with the operator's agent types read and the default one checked. */
export function agentSettingsOf({ agent, agentsFile, repo }: Config): AgentSettingsInput {
  const agentTypes = agentsFile === undefined ? [] : parseAgentTypes(agentsFile);
  const ids = new Set([...BUILT_IN_AGENT_TYPES, ...agentTypes].map(({ id }) => id));
  const wanted = agent.defaultAgentType?.toLowerCase();
  const defaultAgentType = [...ids].find((id) => id.toLowerCase() === wanted);
  if (wanted !== undefined && defaultAgentType === undefined) {
    throw new ConfigError(`SPARC_AGENT_TYPE takes one of ${[...ids].join(', ')}.`);
  }
  return { ...agent, agentTypes, defaultAgentType, repoAllow: repo.allow, version: VERSION };
}

export function assembleAgent(services: Services, health: () => Promise<Health>): Agent {
  const { store, orchestrator, author, logger, parts, webhooks, config } = services;
  const agent = createAgent({
    store,
    orchestrator,
    answerer: author,
    logger,
    skills: parts.skills,
    webhookGuard: webhooks,
    health: async () => (await health()).parts,
    settings: { ...agentSettingsOf(config), defaultSkill: parts.defaultSkill },
  });
  services.instruments.metrics.countOpenStreams = () => agent.openStreams();
  return watchAgent(agent, services.instruments);
}

export function httpOptionsOf({ config, parts, scrape }: Services): HttpOptions {
  const { userBuilder, cardProvider } = parts;
  return { ...config.http, userBuilder, cardProvider, metrics: scrape };
}

function resultOf({ error, response }: JsonRpcOutcome): string {
  return error?.reason ?? (response && 'error' in response ? 'BAD_CALL' : 'OK');
}

/** Only a lone call that reached a method has a dialect, so the name is one of ours. */
function methodOf(text: string, { dialect }: JsonRpcOutcome): string | undefined {
  if (!dialect || text.length > LONGEST_NAMED) return undefined;
  return (JSON.parse(text.trim()) as { method: string }).method;
}

/** Counts and traces the requests of every transport. A stream's span ends once it has opened. */
function watchAgent(agent: Agent, { metrics, tracer }: Instruments): Agent {
  const process: Agent['process'] = async (text, origin) => {
    const outcome = await agent.process(text, origin);
    metrics.requests.inc({ result: resultOf(outcome) });
    return outcome;
  };
  const call: Agent['call'] = async (...args) => {
    let result = 'OK';
    try {
      return await agent.call(...args);
    } catch (error) {
      result = error instanceof ProtocolError ? error.reason : 'BAD_CALL';
      throw error;
    } finally {
      metrics.requests.inc({ result });
    }
  };
  if (!tracer) return { ...agent, process, call };

  return {
    ...agent,
    process: (text, origin) =>
      tracer.span({ name: 'a2a', kind: 'server', parent: origin.traceparent }, async (span) => {
        const outcome = await process(text, origin);
        const method = methodOf(text, outcome);
        if (method) span.rename(`a2a ${method}`);
        if (resultOf(outcome) !== 'OK') span.fail(resultOf(outcome));
        return outcome;
      }),
    call: (name, params, origin, wire) =>
      tracer.span({ name: `a2a ${name}`, kind: 'server', parent: origin.traceparent }, () =>
        call(name, params, origin, wire),
      ),
  };
}
