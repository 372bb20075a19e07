import { LRUCache } from 'lru-cache';
import { ProtocolError } from './errors';
import type { AgentLimits } from './settings';

const MINUTE_MS = 60_000;
const REMEMBERED_CALLERS = 100_000;

export function limitReached(
  limit: keyof AgentLimits,
  description: string,
  retryAfterSeconds?: number,
): ProtocolError {
  const setting = `SPARC_${limit.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
  return new ProtocolError('LIMIT_REACHED', `Limit reached (${setting}): ${description}`, {
    metadata: { limit },
    retryAfterSeconds,
  });
}

/** A token bucket for each caller that holds a minute's requests. */
export class RequestRate {
  private readonly buckets = new LRUCache<string, { tokens: number; at: number }>({
    maxSize: REMEMBERED_CALLERS,
    sizeCalculation: () => 1,
  });

  constructor(private readonly perMinute: number) {}

  spend(caller: string): void {
    const now = performance.now();
    const last = this.buckets.get(caller) ?? { tokens: this.perMinute, at: now };
    const earned = ((now - last.at) * this.perMinute) / MINUTE_MS;
    const tokens = Math.min(this.perMinute, last.tokens + earned);
    if (tokens < 1) {
      const seconds = Math.ceil(((1 - tokens) * 60) / this.perMinute);
      throw limitReached(
        'maxRequestsPerMinute',
        `the request rate is ${this.perMinute} a minute for each caller. Retry in ${seconds} s.`,
        seconds,
      );
    }
    this.buckets.set(caller, { tokens: tokens - 1, at: now });
  }
}

/** Counts what each caller holds at the moment. */
export class Tally {
  private readonly counts = new Map<string, number>();

  of(caller: string): number {
    return this.counts.get(caller) ?? 0;
  }

  get total(): number {
    return [...this.counts.values()].reduce((sum, count) => sum + count, 0);
  }

  add(caller: string, change: 1 | -1): void {
    const count = this.of(caller) + change;
    if (count > 0) this.counts.set(caller, count);
    else this.counts.delete(caller);
  }
}
