import type { Logger } from '../../domain/ports/logger';
import type { ModelCall } from '../../domain/ports/model';
import { isClassified } from '../failure';
import { type Api, apisOf } from './apis';
import type { Connections } from './connections';
import type { Endpoint } from './endpoint';
import { classifyFailure, cluesIn, statusOf } from './provider-failure';
import { RefusedFields } from './refused-fields';
import { lowerLimit } from './reply-limit';
import { streamModelReply } from './stream-reply';
import type { Answer, HostedRequest } from './turn';

const NO_SUCH_ROUTE = [404, 405, 501];
const NEEDS_RESPONSES = /only supported in v1\/responses|use \/v1\/responses/i;

/**
 * Sends a turn. A server that only objects to the request's form is asked again at once, which costs
 * nothing, and later requests have the form that it took.
 */
export class ModelServer {
  private readonly refused = new RefusedFields();
  private replyCap = Infinity;
  private onlyApi?: Api;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly connections: Connections,
    private readonly stallMs: number,
    private readonly logger: Logger,
  ) {}

  async ask(turn: HostedRequest, contextTokens: number, call: ModelCall): Promise<Answer> {
    try {
      return await this.askAnyApi(turn, contextTokens, call);
    } catch (error) {
      call.signal?.throwIfAborted();
      throw isClassified(error) ? error : classifyFailure(error, this.endpoint);
    }
  }

  private async askAnyApi(
    turn: HostedRequest,
    contextTokens: number,
    call: ModelCall,
  ): Promise<Answer> {
    const apis = this.onlyApi ? [this.onlyApi] : apisOf(this.endpoint, turn.tools.length > 0);
    const misses: unknown[] = [];
    for (const api of apis) {
      try {
        const answer = await this.askUntilTaken(api, turn, contextTokens, call);
        if (misses.length > 0) this.onlyApi = api;
        return answer;
      } catch (error) {
        const isMiss =
          NO_SUCH_ROUTE.includes(statusOf(error) ?? 0) || NEEDS_RESPONSES.test(cluesIn(error));
        if (!isMiss) throw error;
        misses.push(error);
      }
    }
    throw misses[0];
  }

  private async askUntilTaken(
    api: Api,
    turn: HostedRequest,
    contextTokens: number,
    call: ModelCall,
  ): Promise<Answer> {
    const { endpoint, stallMs } = this;
    const fetch = (url: string, init: RequestInit): Promise<Response> =>
      this.connections.fetch(url, { ...init, body: this.refused.mend(init.body as string) });
    const line = { endpoint, api, contextTokens, stallMs, fetch };
    for (let maxTokens = Math.min(turn.maxTokens, this.replyCap); ;) {
      const known = this.refused.count;
      try {
        return await streamModelReply(line, { ...turn, maxTokens }, call);
      } catch (error) {
        const lower = lowerLimit(error, maxTokens);
        if (lower) maxTokens = lower.tokens;
        if (lower?.isCap) this.replyCap = lower.tokens;
        if ([400, 422].includes(statusOf(error) ?? 0)) this.refused.learn(cluesIn(error));
        if (!lower && this.refused.count === known) throw error;
        this.logger.debug('The model server refused the form of a request; asking again');
      }
    }
  }
}
