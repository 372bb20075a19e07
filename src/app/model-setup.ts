import { loadModelSettings, ownVariables, settingsFile, type Variables } from '../config';
import { MODELS_BY_KEY } from '../config/model';
import { readEnvFile, unquoted } from '../config/reader';
import { parseModelName, PROVIDERS, type Provider } from '../model/model-name';
import { Connections } from '../model/providers/connections';
import { accessOf, PROVIDER_FACTS, resolveEndpoint } from '../model/providers/endpoint';
import { listModels } from '../model/providers/listing';
import { tryModel, type ModelTrial } from '../model/try-model';
import { createLogger } from './logging';

export { parseModelName, PROVIDERS, type Provider };

/** What the user's settings give for one provider. */
export interface ProviderSetup {
  provider: Provider;
  keyVariable: string;
  urlVariable: string;
  needsKey: boolean;
  key?: string;
  keyFrom?: 'the environment' | 'the settings file' | '.env';
  url?: string;
}

export interface Offer {
  provider: Provider;
  /** Where the key came from, in words. */
  key?: string;
  models: string[];
  /** One of `models`, if any can be chosen on the user's behalf. */
  suggested?: string;
  /** Why the models could not be listed. */
  problem?: string;
}

/** Only the chosen provider's settings are read, so this stands in for a model of it. */
const anyModelOf = (provider: Provider): Variables => ({ SPARC_MODEL: `${provider}:any` });

export function accessTo(provider: Provider): ProviderSetup {
  const { keyVariable, urlVariable, home } = PROVIDER_FACTS[provider];
  // The two settings of this provider are read under any model, and it cannot be chosen without one.
  const chosen = provider === 'openai-compatible' ? { SPARC_MODEL: '' } : anyModelOf(provider);
  const { key, baseUrl: url } = accessOf(provider, loadModelSettings(chosen)) ?? {};
  const isIn = (variables: Variables): boolean =>
    Object.entries(variables).some(
      ([name, value]) => name.endsWith('_KEY') && unquoted(value) === key,
    );
  const access = { provider, keyVariable, urlVariable, needsKey: home !== undefined, key, url };
  if (key === undefined) return access;
  if (isIn(readEnvFile(settingsFile()))) return { ...access, keyFrom: 'the settings file' };
  return { ...access, keyFrom: isIn(ownVariables()) ? 'the environment' : '.env' };
}

/** Asks the provider for its models, which is free. `typed` are settings that win over the user's. */
export async function offerOf(provider: Provider, typed: Variables = {}): Promise<Offer> {
  const connections = new Connections();
  try {
    const settings = loadModelSettings({ ...typed, ...anyModelOf(provider) });
    const endpoint = resolveEndpoint({ kind: 'hosted', provider, model: '' }, settings);
    const listed = await listModels(endpoint, connections);
    const suggested = suggestionAmong(provider, listed);
    const models = [...new Set([...(suggested ? [suggested] : []), ...listed])];
    return { provider, models, suggested };
  } catch (error) {
    return { provider, models: [], problem: (error as Error).message };
  } finally {
    await connections.close();
  }
}

/** The first of a paid provider's list may be its dearest, so only a model that we know is suggested. */
function suggestionAmong(provider: Provider, models: string[]): string | undefined {
  const known = [chosenModel(), ...Object.values(MODELS_BY_KEY)]
    .map((name) => models.find((model) => name === `${provider}:${model}`))
    .find(Boolean);
  return known ?? (provider === 'ollama' || models.length === 1 ? models[0] : undefined);
}

export function chosenModel(): string | undefined {
  try {
    return loadModelSettings().name;
  } catch {
    // It is about to be replaced.
    return undefined;
  }
}

/** Each provider that has a key or an address, and Ollama if it answers at its usual one. */
export async function findOffers(): Promise<Offer[]> {
  const offers = PROVIDERS.map(async (provider): Promise<Offer[]> => {
    let access: ProviderSetup;
    try {
      access = accessTo(provider);
    } catch (error) {
      return [{ provider, models: [], problem: (error as Error).message }];
    }
    const isSetUp = (access.needsKey ? access.key : access.url) !== undefined;
    if (!isSetUp && provider !== 'ollama') return [];
    const offer = await offerOf(provider);
    const key = access.keyFrom && `key from ${access.keyFrom}`;
    return isSetUp || !offer.problem ? [{ ...offer, key }] : [];
  });
  return (await Promise.all(offers)).flat();
}

/** Makes one real call to a hosted model. `name` is the model as it is to be saved. */
export async function tryChoice(typed: Variables): Promise<ModelTrial & { name?: string }> {
  const settings = loadModelSettings(typed);
  const trial = await tryModel(settings, createLogger({ logLevel: 'silent', secrets: [] }));
  return { ...trial, name: settings.name };
}
