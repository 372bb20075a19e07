import { SHARED_OWNER, type MemoryAddress } from '../domain/ports/memory-store';
import { ProtocolError } from './errors';

export const DEFAULT_NAMESPACE = 'default';
export const DEFAULT_TTL_SECONDS = 3600;

const WRITTEN_BY_THE_AGENT = ['sparc', 'errors'];
const EVERY_CALLER = '*';

/** Decides whose memory a namespace is. */
export class Namespaces {
  private readonly grants: Map<string, string[]>;

  constructor(shared: Record<string, string[]>) {
    const sharable = Object.entries(shared).filter(
      ([name]) => !WRITTEN_BY_THE_AGENT.includes(name),
    );
    this.grants = new Map(sharable);
  }

  sharedWith(caller: string): string[] {
    return [...this.grants]
      .filter(([, callers]) => callers.includes(caller) || callers.includes(EVERY_CALLER))
      .map(([namespace]) => namespace);
  }

  addressOf(caller: string, namespace: string, access: 'read' | 'write'): MemoryAddress {
    const isShared = this.grants.has(namespace);
    const denied = isShared
      ? !this.sharedWith(caller).includes(namespace)
      : access === 'write' && WRITTEN_BY_THE_AGENT.includes(namespace);
    if (denied) {
      throw new ProtocolError('ACCESS_DENIED', `Access denied to namespace: ${namespace}`, {
        metadata: { namespace },
      });
    }
    return { owner: isShared ? SHARED_OWNER : caller, namespace };
  }
}
