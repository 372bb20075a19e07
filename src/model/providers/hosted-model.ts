import { ModelBusyError } from '../../domain/errors';
import type { PartHealth } from '../../domain/ports/health';
import type { Logger } from '../../domain/ports/logger';
import type {
  Model,
  ModelCall,
  ModelProfile,
  ModelReply,
  ModelRequest,
} from '../../domain/ports/model';
import { isClassified, messageOf } from '../failure';
import { formatModelName, type HostedName } from '../model-name';
import type { ModelSettings } from '../settings';
import { Connections } from './connections';
import { contextSizeOf } from './context-size';
import { type Endpoint, resolveEndpoint } from './endpoint';
import { languageModel } from './language-model';
import { probe } from './probe';
import { classifyFailure, overlongPrompt, type ProviderFailure } from './provider-failure';
import { RefusedFields } from './refused-fields';
import { estimateTokens, type StreamedReply, streamReply } from './stream-reply';

// A reasoning model, or a server that is loading its model, may be silent for minutes.
const DEFAULT_STALL_MS = 300_000;
const REASONING_TOKENS = 16_000;
const CALLS_AT_ONCE = 4;
const HEALTH_FRESH_MS = 5000;
// The estimate is rough, so only a prompt that is far too long is refused without asking.
const OVERLONG_MARGIN = 1.5;

/** A model behind an HTTP API. */
export class HostedModel implements Model {
  private readonly connections = new Connections();
  private readonly refused = new RefusedFields();
  private readonly closing = new AbortController();
  private readonly contextTokens: number;
  private reasons = false;
  private lastProbe?: { at: number; health: Promise<PartHealth> };

  constructor(
    private readonly name: HostedName,
    private readonly settings: ModelSettings,
    private readonly logger: Logger,
  ) {
    this.contextTokens = settings.contextTokens ?? contextSizeOf(name);
  }

  async prepare(): Promise<ModelProfile> {
    const endpoint = await this.endpoint();
    return {
      name: formatModelName(endpoint),
      contextTokens: this.contextTokens,
      takesPrefix: false,
      // Ollama serves one call at a time unless told otherwise.
      concurrency: endpoint.provider === 'ollama' ? 1 : CALLS_AT_ONCE,
    };
  }

  async generate(request: ModelRequest, call: ModelCall = {}): Promise<ModelReply> {
    const endpoint = await this.endpoint();
    const promptTokens = estimateTokens(request.system.length + request.prompt.length);
    if (promptTokens > this.contextTokens * OVERLONG_MARGIN) {
      throw overlongPrompt(`about ${promptTokens} tokens, for a context of ${this.contextTokens}`);
    }
    const signal = AbortSignal.any([this.closing.signal, ...(call.signal ? [call.signal] : [])]);
    const started = performance.now();
    try {
      signal.throwIfAborted();
      const { reasoned, ...reply } = await this.askWithRoomToThink(
        endpoint,
        request,
        promptTokens,
        {
          ...call,
          signal,
        },
      );
      return { ...reply, durationMs: Math.round(performance.now() - started) };
    } catch (error) {
      signal.throwIfAborted();
      throw isClassified(error) ? error : classifyFailure(error, endpoint);
    }
  }

  async health(): Promise<PartHealth> {
    if (!this.lastProbe || Date.now() - this.lastProbe.at > HEALTH_FRESH_MS) {
      const health = this.endpoint().then(
        (endpoint) => probe(endpoint, this.connections),
        (error: unknown) => ({ ok: false, detail: messageOf(error) }),
      );
      this.lastProbe = { at: Date.now(), health };
    }
    return this.lastProbe.health;
  }

  close(): Promise<void> {
    this.closing.abort(new ModelBusyError('The connection to the model is shutting down.'));
    return this.connections.close();
  }

  private endpoint(): Promise<Endpoint> {
    return new Promise((resolve) => resolve(resolveEndpoint(this.name, this.settings)));
  }

  /** `maxTokens` is meant for the reply, but providers count a model's reasoning against it. */
  private async askWithRoomToThink(
    endpoint: Endpoint,
    request: ModelRequest,
    promptTokens: number,
    call: ModelCall,
  ): Promise<StreamedReply> {
    const spare =
      this.contextTokens - Math.ceil(promptTokens * OVERLONG_MARGIN) - request.maxTokens;
    const room = Math.max(0, Math.min(REASONING_TOKENS, spare));
    const roomy = { ...request, maxTokens: request.maxTokens + room };
    if (this.reasons) return this.ask(endpoint, roomy, call);

    const first = await this.ask(endpoint, request, call);
    this.reasons ||= first.reasoned;
    if (!first.cutOff || first.text !== '' || room === 0) return first;
    this.reasons = true;
    const second = await this.ask(endpoint, roomy, call);
    return {
      ...second,
      inputTokens: first.inputTokens + second.inputTokens,
      outputTokens: first.outputTokens + second.outputTokens,
    };
  }

  /** Asks again at once when the server only objects to a field that can be left out. */
  private async ask(
    endpoint: Endpoint,
    request: ModelRequest,
    call: ModelCall,
  ): Promise<StreamedReply> {
    const model = await languageModel(endpoint, (url, init) =>
      this.connections.fetch(url as string, {
        ...init,
        body: this.refused.mend(init?.body as string),
      }),
    );
    for (;;) {
      const known = this.refused.count;
      try {
        return await streamReply(model, request, call, this.settings.stallMs ?? DEFAULT_STALL_MS);
      } catch (error) {
        const { statusCode, responseBody = '' } = (error ?? {}) as ProviderFailure;
        if (statusCode !== 400 && statusCode !== 422) throw error;
        this.refused.learn(responseBody);
        if (this.refused.count === known) throw error;
        this.logger.debug('The model server refused a request field; asking again without it');
      }
    }
  }
}
