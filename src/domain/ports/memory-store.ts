import type { Json } from '../json';

export interface MemoryAddress {
  /** The caller, or `SHARED_OWNER` for a namespace that the operator shares. */
  owner: string;
  namespace: string;
}

/** No caller can have this name. */
export const SHARED_OWNER = '';

export interface MemoryEntry {
  key: string;
  data: Json;
  /** `caller` entries came through `memory/store` and count as project conventions. */
  source: 'caller' | 'agent';
  storedAt: string;
  expiresAt: string | null;
}

/** Expired entries are never returned, swept or not. */
export interface MemoryStore {
  put(
    address: MemoryAddress,
    entry: Pick<MemoryEntry, 'key' | 'data' | 'source'>,
    ttlSeconds: number | null,
  ): Promise<MemoryEntry>;
  get(address: MemoryAddress, key: string): Promise<MemoryEntry | undefined>;
  /** In key order. */
  list(
    address: MemoryAddress,
    filter: { prefix?: string; afterKey?: string; source?: MemoryEntry['source']; limit: number },
  ): Promise<MemoryEntry[]>;
  delete(address: MemoryAddress, key: string): Promise<boolean>;
  /** Removes expired entries and counts them. */
  sweep(): Promise<number>;
}
