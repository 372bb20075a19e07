import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import { PermanentError } from '../domain/errors';
import { hostOf, isPublicAddress, portOf } from './addresses';
import { parseAllowList, type HostRule } from './allow-list';

export type Resolver = (host: string) => Promise<LookupAddress[]>;

const NOT_PUBLIC =
  "The webhook's host is not a public address. Use a public one, or have the operator list it in SPARC_PUSH_ALLOW.";
const NOT_LISTED =
  "The webhook's host is not among those that this agent may call. Have the operator list it in SPARC_PUSH_ALLOW.";

/** Decides where a webhook may lead. Its errors quote nothing of the URL, which may be a secret. */
export class AddressGuard {
  private readonly rules: HostRule[];

  constructor(
    allow: string[],
    private readonly resolver: Resolver,
  ) {
    this.rules = parseAllowList(allow);
  }

  /** Judges all that the URL itself shows. */
  admit(text: string): URL {
    const url = URL.parse(text);
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
      throw new PermanentError('A webhook needs a whole URL that starts with https:// or http://.');
    }
    const host = hostOf(url);
    if (this.rules.length > 0) {
      if (!this.rules.some((rule) => rule(host, portOf(url)))) throw new PermanentError(NOT_LISTED);
    } else if (isIP(host) ? !isPublicAddress(host) : /(^|\.)localhost$/.test(host)) {
      throw new PermanentError(NOT_PUBLIC);
    }
    return url;
  }

  /** Whether the verdict on an admitted URL still depends on what its name resolves to. */
  needsLookup(url: URL): boolean {
    return this.rules.length === 0 && !isIP(hostOf(url));
  }

  /** The addresses of an admitted name. A connection must use these, and not look again. */
  async resolve(host: string): Promise<LookupAddress[]> {
    const addresses = await this.resolver(host);
    if (this.rules.length === 0 && !addresses.every(({ address }) => isPublicAddress(address))) {
      throw new PermanentError(NOT_PUBLIC);
    }
    return addresses;
  }
}
