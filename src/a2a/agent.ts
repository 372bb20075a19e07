import type { JsonObject } from '../domain/json';
import type { Answerer } from '../domain/ports/answerer';
import type { Orchestrator } from '../domain/ports/orchestrator';
import type { PartHealth } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type { Store } from '../domain/ports/store';
import { batchtoolsExtension } from './batchtools';
import type { Extension } from './call';
import { buildCard, type CardSite } from './card';
import { Dispatcher } from './dispatcher';
import { MessageIntake } from './message-intake';
import { memoryExtension } from './methods/memory';
import { sendingMethods, streamingMethods } from './methods/messages';
import { steeringExtension } from './methods/steering';
import { taskMethods } from './methods/tasks';
import { transcriptExtension } from './methods/transcript';
import { uploadExtension } from './methods/uploads';
import { webhookMethods } from './methods/webhooks';
import { Namespaces } from './namespaces';
import type { AgentServices } from './services';
import { resolveSettings, type AgentSettingsInput } from './settings';
import { SkillCatalog, type AgentSkill } from './skill-catalog';
import { DirectAnswers } from './sparc/direct-answers';
import { TaskControl } from './tasks/task-control';
import { TaskReader } from './tasks/task-reader';
import { TaskStarter } from './tasks/task-starter';
import { TaskWatcher } from './tasks/task-watcher';
import { TaskWebhooks, type WebhookGuard } from './tasks/task-webhooks';
import type { Wire } from './wire/wire';

export type HealthReport = Record<string, PartHealth & { required: boolean }>;

export interface AgentOptions {
  store: Store;
  orchestrator: Orchestrator;
  answerer: Answerer;
  logger: Logger;
  webhookGuard: WebhookGuard;
  health: () => Promise<HealthReport>;
  skills?: AgentSkill[];
  /** Further methods, served in every dialect under the same limits. */
  extensions?: ((services: AgentServices) => Extension)[];
  settings?: AgentSettingsInput;
}

/** The A2A agent, with no transport. */
export interface Agent extends Pick<Dispatcher, 'process' | 'call' | 'close'> {
  services: AgentServices;
  logger: Logger;
  health(): Promise<HealthReport>;
  openStreams(): number;
  /** With a caller, the extended card. */
  card(site: CardSite, form: Wire['form'], caller?: string): JsonObject;
}

const METHOD_GROUPS = [sendingMethods, streamingMethods, taskMethods, webhookMethods];
const OWN_EXTENSIONS = [
  steeringExtension,
  batchtoolsExtension,
  memoryExtension,
  uploadExtension,
  transcriptExtension,
];

function createServices(options: AgentOptions): AgentServices & { catalog: SkillCatalog } {
  const { store, orchestrator } = options;
  const settings = resolveSettings(options.settings);
  const { limits, dedupe, repoAllow } = settings;
  const reader = new TaskReader(store.tasks, orchestrator);
  const watcher = new TaskWatcher(store.feed);
  const parts = {
    reader,
    catalog: new SkillCatalog(settings, options.skills ?? []),
    namespaces: new Namespaces(settings.sharedNamespaces),
    starter: new TaskStarter(store.tasks, orchestrator, limits.maxLiveTasks),
    control: new TaskControl(store.tasks, orchestrator, reader, watcher, dedupe),
    webhooks: new TaskWebhooks(store.push, options.webhookGuard, limits.maxWebhooksPerTask),
  };
  const answers = new DirectAnswers(options.answerer, store);
  const intake = new MessageIntake({ ...parts, answers, dedupe, repoAllow });
  return { ...parts, settings, store, watcher, intake };
}

/**
 * Builds the agent. Throws a `PermanentError` when its skills or its default do not fit together.
 *
 * @example
 * const agent = createAgent({ store, orchestrator, answerer, logger, webhookGuard, health });
 * const task = await agent.call('GetTask', { id }, { caller: 'ada' });
 */
export function createAgent(options: AgentOptions): Agent {
  const { catalog, ...services } = createServices(options);
  const { version, limits } = services.settings;
  const dispatcher = new Dispatcher(limits, options.logger);
  const extensions = [...OWN_EXTENSIONS, ...(options.extensions ?? [])].map((make) =>
    make(services),
  );
  for (const method of METHOD_GROUPS.flatMap((make) => make(services))) dispatcher.register(method);
  for (const [name, handle] of extensions.flatMap(({ methods }) => Object.entries(methods))) {
    dispatcher.register({ names: { '1.0': name, '0.3': name }, handle });
  }
  const skills = [...catalog.cardSkills, ...extensions.flatMap(({ skill }) => skill ?? [])];
  const detailsFor = (caller: string): JsonObject => ({
    caller,
    limits: { ...limits },
    sharedNamespaces: services.namespaces.sharedWith(caller),
  });

  return {
    services,
    logger: options.logger,
    health: options.health,
    process: (text, origin) => dispatcher.process(text, origin),
    call: (name, params, origin, wire) => dispatcher.call(name, params, origin, wire),
    close: () => dispatcher.close(),
    openStreams: () => dispatcher.openStreams,
    card: (site, form, caller) =>
      buildCard({ version, skills, details: caller ? detailsFor(caller) : undefined }, site, form),
  };
}
