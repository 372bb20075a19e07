import {
  accessTo,
  chosenModel,
  findOffers,
  offerOf,
  parseModelName,
  PROVIDERS,
  type ProviderSetup,
  type Offer,
  type Provider,
} from '../../app/model-setup';
import { messageOf, UsageError } from '../failures';
import { readText } from '../files/request-parts';
import type { Invocation } from '../invocation';
import { countOf } from '../output/format';
import { safeLine } from '../output/safe-text';
import type { Questions } from './init-questions';

export interface InitFlags {
  model?: string;
  provider?: string;
  modelUrl?: string;
  keyFile?: string;
  saveKey?: boolean;
  saveAnyway?: boolean;
  yes?: boolean;
  list?: boolean;
  json?: boolean;
}

export interface InitContext {
  invocation: Invocation;
  flags: InitFlags;
  /** Absent with no terminal, and under `--yes`. */
  questions?: Questions;
}

export interface ModelChoice {
  /** `SPARC_MODEL`. Empty for the default local model. */
  model: string;
  /** Absent for a local model. A key that was just given has no `keyFrom`. */
  access?: ProviderSetup;
}

const LOCAL = 'local';
const NAMES = [...PROVIDERS, LOCAL] as const;

export function describeOffer({ provider, key, models, problem }: Offer): string {
  const pull = provider === 'ollama' && models.length === 0 ? '; get one with "ollama pull"' : '';
  return problem ?? [key, countOf(models.length, 'model') + pull].filter(Boolean).join(', ');
}

export function variablesOf({
  keyVariable,
  key = '',
  urlVariable,
  url = '',
}: ProviderSetup): Record<string, string> {
  return { [keyVariable]: key, [urlVariable]: url };
}

export async function chooseModel(context: InitContext): Promise<ModelChoice> {
  const named = namedIn(context.flags);
  const provider = named.provider ?? (await chooseProvider(context));
  if (provider === LOCAL) {
    if ((context.flags.modelUrl ?? context.flags.keyFile) !== undefined) {
      throw new UsageError('A local model takes no --model-url and no --key-file.');
    }
    return { model: named.model ? `${LOCAL}:${named.model}` : '' };
  }
  const access = await chooseAccess(context, provider);
  return { model: `${provider}:${named.model ?? (await chooseAmong(context, access))}`, access };
}

/** With `--provider`, `--model` may be a bare name. That may hold a colon too, as Ollama's do. */
export function namedIn(flags: InitFlags): { provider?: Provider | typeof LOCAL; model?: string } {
  const provider = NAMES.find((name) => name === flags.provider?.toLowerCase());
  if (flags.provider !== undefined && !provider) {
    throw new UsageError(`--provider takes one of: ${NAMES.join(', ')}.`);
  }
  if (flags.model === undefined) return { provider };
  if (flags.model === LOCAL && (provider ?? LOCAL) === LOCAL) return { provider: LOCAL };
  const isBare = provider && !NAMES.some((name) => flags.model?.startsWith(`${name}:`));
  const text = isBare ? `${provider}:${flags.model}` : flags.model;
  let own: Provider | typeof LOCAL;
  try {
    const name = parseModelName(text);
    own = name.kind === 'hosted' ? name.provider : LOCAL;
  } catch (error) {
    throw new UsageError(messageOf(error).replace('SPARC_MODEL', '--model'));
  }
  if (own !== (provider ?? own)) throw new UsageError('--model names another provider.');
  return { provider: own, model: text.slice(text.indexOf(':') + 1).trim() };
}

async function chooseProvider(context: InitContext): Promise<Provider | typeof LOCAL> {
  const { invocation, flags, questions } = context;
  const { terminal, activity, config } = invocation;
  // A key must not go to whichever provider happens to come first.
  if (!questions && (flags.modelUrl ?? flags.keyFile) !== undefined) {
    throw new UsageError('--model-url and --key-file need --provider or --model.');
  }
  activity.begin('Looking for keys and for Ollama');
  const offers = await findOffers();
  activity.end();
  const usable = offers.filter(({ models }) => models.length > 0);
  const current = usable.find(({ provider }) => chosenModel()?.startsWith(`${provider}:`));
  const first = (current ?? usable.find(({ suggested }) => suggested) ?? usable[0])?.provider;
  if (questions) {
    const others = PROVIDERS.filter((name) => !offers.some(({ provider }) => provider === name));
    const choices = [
      ...offers.map((offer) => ({ name: offer.provider, note: describeOffer(offer) })),
      ...others.map((name) => ({ name, note: 'not found' })),
      { name: LOCAL, note: 'a small model on this machine, with no key and no tools' },
    ];
    return (await questions.choose('Provider', choices, { fallback: first })) as Provider;
  }
  for (const offer of offers) {
    terminal.progress(`Found ${offer.provider}: ${safeLine(describeOffer(offer))}`);
  }
  if (flags.yes && first) return first;
  throw new UsageError(
    first
      ? `There is no terminal to ask on. Add --yes to take ${first}, or --model PROVIDER:NAME. ${config.command} init --list shows the names.`
      : 'No provider lists a model. Set a key such as ANTHROPIC_API_KEY, start Ollama, or add --model: "--model local" needs neither.',
  );
}

async function chooseAccess(
  { flags, questions }: InitContext,
  provider: Provider,
): Promise<ProviderSetup> {
  const found = accessTo(provider);
  const isOwnServer = !found.needsKey;
  let url = flags.modelUrl ?? found.url;
  if (isOwnServer && flags.modelUrl === undefined && flags.model === undefined && questions) {
    const usual = provider === 'ollama' ? 'http://127.0.0.1:11434' : undefined;
    url = (await questions.text("The server's address", url ?? usual)) || undefined;
  }
  if (provider === 'openai-compatible' && url === undefined) {
    throw new UsageError('openai-compatible needs --model-url, the base URL ending in /v1.');
  }
  // A key that was given for one server is not sent to another.
  const isMoved = found.url !== undefined && url?.replace(/\/$/, '') !== found.url;
  const access = isMoved
    ? { ...found, url, key: undefined, keyFrom: undefined }
    : { ...found, url };

  let typed = flags.keyFile === undefined ? undefined : await readText([], flags.keyFile);
  const asksForKey = access.needsKey || (provider !== 'ollama' && flags.model === undefined);
  if (typed === undefined && access.key === undefined && asksForKey) {
    typed = await questions?.secret(
      `${access.keyVariable}${isOwnServer ? ', if it needs one' : ''}`,
    );
  }
  if (typed) return { ...access, key: typed, keyFrom: undefined };
  if (access.key !== undefined || isOwnServer) return access;
  throw new UsageError(
    isMoved && found.key
      ? `${access.keyVariable} was set for another address. Give the key for this one with --key-file.`
      : `${provider} needs a key. Set ${access.keyVariable}, or give it with --key-file.`,
  );
}

async function chooseAmong(
  { invocation, flags, questions }: InitContext,
  access: ProviderSetup,
): Promise<string> {
  const { terminal, activity, config } = invocation;
  activity.begin('Asking for the models');
  const offer = await offerOf(access.provider, variablesOf(access));
  activity.end();
  const { provider, models, suggested, problem } = offer;
  if (models.length === 0) terminal.notice(problem ?? `${provider} lists ${describeOffer(offer)}.`);
  if (questions) {
    const choices = models.map((name) => ({ name }));
    return questions.choose('Model', choices, { fallback: suggested, takesAny: true });
  }
  if (flags.yes && suggested) return suggested;
  throw new UsageError(
    `Add --model ${provider}:NAME${suggested ? `, or --yes to take ${suggested}` : ''}. ${config.command} init --list shows the names.`,
  );
}
