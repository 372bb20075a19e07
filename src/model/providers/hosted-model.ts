import { ModelBusyError } from '../../domain/errors';
import type { PartHealth } from '../../domain/ports/health';
import type { Logger } from '../../domain/ports/logger';
import type {
  ConverseReply,
  ConverseRequest,
  Model,
  ModelCall,
  ModelProfile,
  ModelReply,
  ModelRequest,
  ModelUsage,
} from '../../domain/ports/model';
import { abortable } from '../../domain/abortable';
import { messageOf } from '../failure';
import { formatModelName, type HostedName } from '../model-name';
import type { ModelSettings } from '../settings';
import { loadSdk } from './apis';
import { catalogContext, costOfAnswer } from './catalog';
import { Connections } from './connections';
import { type Endpoint, resolveEndpoint } from './endpoint';
import { type Listing, readListing } from './listing';
import { ModelServer } from './model-server';
import { overlongPrompt } from './provider-failure';
import { ToolProbe } from './tool-probe';
import { type Answer, likelyPromptTokens, mostPromptTokens, type HostedRequest } from './turn';

// A reasoning model, or a server that is loading its model, may be silent for minutes.
export const DEFAULT_STALL_MS = 300_000;
const GUESSED_CONTEXT = 8192;
const REASONING_TOKENS = 16_000;
const SHORTEST_REPLY = 256;
const CALLS_AT_ONCE = 4;
const HEALTH_FRESH_MS = 5000;
// The estimate is rough, so only a prompt that is far too long is refused without asking.
const OVERLONG_MARGIN = 1.5;

interface Ready {
  endpoint: Endpoint;
  profile: ModelProfile;
  server: ModelServer;
  probe: ToolProbe;
}

/** A model behind an HTTP API. */
export class HostedModel implements Model {
  private readonly connections = new Connections();
  private readonly closing = new AbortController();
  private readying?: Promise<Ready>;
  /** The server was down when it was asked for its context, and may be up by the next task. */
  private missedListing = false;
  private reasons = false;
  private lastHealth?: { at: number; health: Promise<PartHealth> };

  constructor(
    private readonly name: HostedName,
    private readonly settings: ModelSettings,
    private readonly logger: Logger,
  ) {}

  async prepare(): Promise<ModelProfile> {
    if (this.missedListing) [this.readying, this.missedListing] = [undefined, false];
    const { profile, probe } = await this.ready();
    return { ...profile, callsTools: profile.callsTools ?? (await probe.remembered()) };
  }

  /** `maxTokens` is meant for the reply, but providers count a model's reasoning against it. */
  async generate(request: ModelRequest, call: ModelCall = {}): Promise<ModelReply> {
    const started = performance.now();
    const turn: HostedRequest = {
      ...request,
      tools: [],
      messages: [{ role: 'user', text: request.prompt }],
    };
    const { endpoint, profile } = await abortable(this.ready(), call.signal);
    refuseIfFarTooLong(turn, profile.contextTokens);
    const hadRoom = this.reasons;
    const first = await this.ask(turn, hadRoom, call);
    const ranOutThinking = first.cutOff && (first.reasoned || first.message.text === '');
    this.reasons ||= first.reasoned || ranOutThinking;
    const hasMoreRoom = !hadRoom && mostReplyTokens(turn, endpoint, profile) > turn.maxTokens;
    const asksAgain = ranOutThinking && hasMoreRoom && request.step !== 'probe';
    const last = asksAgain ? await this.ask(turn, true, call) : first;
    return {
      text: last.message.text,
      cutOff: last.cutOff,
      ...(await this.usageOf(asksAgain ? [first, last] : [first])),
      durationMs: Math.round(performance.now() - started),
    };
  }

  async converse(request: ConverseRequest, call: ModelCall = {}): Promise<ConverseReply> {
    const started = performance.now();
    const { profile } = await abortable(this.ready(), call.signal);
    if (!profile.contextIsGuessed) refuseIfFarTooLong(request, profile.contextTokens);
    const answer = await this.ask(request, true, call);
    const { message, cutOff } = answer;
    const usage = await this.usageOf([answer]);
    return { message, cutOff, usage, durationMs: Math.round(performance.now() - started) };
  }

  async probeTools(taskId: string, call?: ModelCall): Promise<boolean> {
    const { callsTools } = await this.prepare();
    const { probe } = await this.ready();
    return callsTools ?? probe.ask(taskId, (request) => this.converse(request, call));
  }

  health(): Promise<PartHealth> {
    if (!this.lastHealth || Date.now() - this.lastHealth.at > HEALTH_FRESH_MS) {
      const health = this.listing().then(
        ({ detail }) => ({ ok: true, detail }),
        (error: unknown) => ({ ok: false, detail: messageOf(error) }),
      );
      this.lastHealth = { at: Date.now(), health };
    }
    return this.lastHealth.health;
  }

  async listing(): Promise<Listing & { detail: string }> {
    const endpoint = resolveEndpoint(this.name, this.settings);
    const listing = await readListing(endpoint, this.connections, this.settings.contextTokens);
    const place = `${formatModelName(endpoint)} at ${new URL(endpoint.baseUrl).host}`;
    return { ...listing, detail: listing.isUnlisted ? `${place}, which does not list it` : place };
  }

  close(): Promise<void> {
    this.closing.abort(new ModelBusyError('The connection to the model is shutting down.'));
    return this.connections.close();
  }

  private ready(): Promise<Ready> {
    return (this.readying ??= this.getReady().catch((error: unknown) => {
      this.readying = undefined;
      throw error;
    }));
  }

  private async getReady(): Promise<Ready> {
    const { settings, connections, logger } = this;
    const endpoint = resolveEndpoint(this.name, settings);
    const { provider } = endpoint;
    loadSdk(endpoint);
    let context = settings.contextTokens ?? catalogContext(endpoint);
    let listed: Listing = {};
    if (provider === 'ollama') {
      listed = await this.listing();
      context = listed.contextTokens;
      this.reasons = listed.reasons ?? false;
    } else if (context === undefined || provider === 'openrouter') {
      // What keeps the list from being read is reported by the first call.
      listed = await this.listing().catch((error: unknown) => {
        this.missedListing = context === undefined && error instanceof ModelBusyError;
        return {};
      });
      context = settings.contextTokens ?? listed.contextTokens ?? context;
    }
    const isKnownToCallTools = provider === 'openai-compatible' ? undefined : true;
    const profile = {
      name: formatModelName(endpoint),
      contextTokens: context ?? GUESSED_CONTEXT,
      contextIsGuessed: context === undefined,
      takesPrefix: false,
      // Ollama serves one call at a time unless told otherwise.
      concurrency: provider === 'ollama' ? 1 : CALLS_AT_ONCE,
      callsTools: settings.callsTools ?? listed.callsTools ?? isKnownToCallTools,
    };
    const stallMs = settings.stallMs ?? DEFAULT_STALL_MS;
    const server = new ModelServer(endpoint, connections, stallMs, logger);
    return { endpoint, profile, server, probe: new ToolProbe(endpoint, settings.cacheDir) };
  }

  private async ask(
    turn: HostedRequest,
    withRoomToThink: boolean,
    call: ModelCall,
  ): Promise<Answer> {
    const { endpoint, profile, server } = await this.ready();
    const signal = AbortSignal.any([this.closing.signal, ...(call.signal ? [call.signal] : [])]);
    signal.throwIfAborted();
    const wanted = turn.maxTokens + (withRoomToThink ? REASONING_TOKENS : 0);
    const maxTokens = Math.min(wanted, mostReplyTokens(turn, endpoint, profile));
    return server.ask({ ...turn, maxTokens }, profile.contextTokens, { ...call, signal });
  }

  private async usageOf(answers: Answer[]): Promise<ModelUsage> {
    const { endpoint } = await this.ready();
    const usage: ModelUsage = { inputTokens: 0, outputTokens: 0 };
    for (const answer of answers) {
      const { input, output, cacheRead } = answer.tokens;
      const cost = costOfAnswer(answer, endpoint, this.settings.price);
      usage.inputTokens += input;
      usage.outputTokens += output;
      usage.cachedInputTokens = (usage.cachedInputTokens ?? 0) + cacheRead;
      if (cost !== undefined) usage.costUsd = (usage.costUsd ?? 0) + cost;
    }
    return usage;
  }
}

function refuseIfFarTooLong(turn: HostedRequest, contextTokens: number): void {
  const tokens = likelyPromptTokens(turn);
  if (tokens <= contextTokens * OVERLONG_MARGIN) return;
  throw overlongPrompt(`about ${tokens} tokens, for a context of ${contextTokens}`);
}

/** Other servers refuse what does not fit. An older Ollama drops the prompt's start instead. */
function mostReplyTokens(
  turn: HostedRequest,
  { provider }: Endpoint,
  profile: ModelProfile,
): number {
  const { contextTokens, contextIsGuessed } = profile;
  if (contextIsGuessed) return Infinity;
  if (provider !== 'ollama') {
    const left = contextTokens - Math.ceil(likelyPromptTokens(turn) * OVERLONG_MARGIN);
    return Math.max(turn.maxTokens, left);
  }
  const tokens = mostPromptTokens(turn);
  const left = contextTokens - tokens;
  if (left >= Math.min(turn.maxTokens, SHORTEST_REPLY)) return left;
  throw overlongPrompt(`up to ${tokens} tokens, for a context of ${contextTokens}`);
}
