import { UnavailableError } from '../domain/errors';
import { type KeywordPair, keywordPairs, SEARCH_ATTRIBUTES } from '../domain/operator-view';
import type { Logger } from '../domain/ports/logger';
import type { TaskRecord } from '../domain/task';
import { GRPC, grpcErrorOf, isRefusal, reasonOf, type TemporalConnection } from './connection';

const KEYWORD = 2;
const NAMES = Object.values(SEARCH_ATTRIBUTES);
const RETRY_REFUSED_AFTER_MS = 30_000;

/**
 * Gives workflows their search attributes where the server has them. Only a start can tell:
 * an operator may have registered them on a server that does not let us do so.
 */
export class SearchAttributes {
  private registration?: Promise<void>;
  private refusedAt?: number;
  private whyNotRegistered?: string;

  constructor(
    private readonly temporal: TemporalConnection,
    private readonly logger: Logger,
  ) {}

  /** Never rejects. After an outage the next call tries again. */
  register(): Promise<void> {
    return (this.registration ??= this.addMissing().catch((error: unknown) => {
      if (error instanceof UnavailableError && !isRefusal(error)) this.registration = undefined;
      else this.whyNotRegistered = reasonOf(error);
    }));
  }

  async startWith(task: TaskRecord, start: (pairs: KeywordPair[]) => Promise<void>): Promise<void> {
    await this.register();
    if (this.refusedAt !== undefined && Date.now() - this.refusedAt < RETRY_REFUSED_AFTER_MS) {
      return start([]);
    }
    const { caller, contextId: context, labels, status } = task;
    const { phase, agentType } = labels;
    try {
      await start(keywordPairs({ caller, context, phase, agentType, state: status.state }));
    } catch (error) {
      const refusal = grpcErrorOf(error);
      if (refusal?.code !== GRPC.invalidArgument || !/search ?attribute/i.test(refusal.details)) {
        throw error;
      }
      if (this.refusedAt === undefined) {
        this.logger.warn(
          `Running without search attributes. To filter tasks in the Temporal UI, register ${NAMES.join(', ')} as Keyword.`,
          { reason: this.whyNotRegistered ?? refusal.details },
        );
      }
      this.refusedAt = Date.now();
      await start([]);
    }
  }

  private addMissing(): Promise<void> {
    const { namespace } = this.temporal.settings;
    const { operatorService } = this.temporal.connection;
    return this.temporal.call(async () => {
      const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
      const missing = NAMES.filter((name) => !(name in customAttributes));
      if (missing.length === 0) return;
      const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
      await operatorService.addSearchAttributes({ namespace, searchAttributes });
    });
  }
}
