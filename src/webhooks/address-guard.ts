import type { LookupAddress } from 'node:dns';
import { isIP, isIPv6 } from 'node:net';
import ipaddr, { IPv4, IPv6 } from 'ipaddr.js';
import { PermanentError } from '../domain/errors';

export type Resolver = (host: string) => Promise<LookupAddress[]>;

type HostRule = (host: string, port: number) => boolean;

const GLOBAL_IPV6 = IPv6.parseCIDR('2000::/3');
const NAT64 = IPv6.parseCIDR('64:ff9b::/96');
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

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

/** Whether the address is on the internet. An IPv4 address inside an IPv6 one is judged as itself. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address instanceof IPv4) return address.range() === 'unicast';
  if (address.match(NAT64)) return new IPv4(address.toByteArray().slice(12)).range() === 'unicast';
  return address.match(GLOBAL_IPV6) && address.range() === 'unicast';
}

/** The URL's host in its one spelling: no brackets, no final dot. */
function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, '');
}

function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** An entry is a name, `*.name`, an address or an origin, each with an optional port; or a CIDR range. */
function parseAllowList(entries: string[]): HostRule[] {
  return entries
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map((entry, index) => {
      const rule = ipaddr.isValidCIDR(entry) ? rangeRule(entry) : hostRule(entry);
      if (rule) return rule;
      // Not quoted: it may be a whole webhook URL, secret and all.
      throw new PermanentError(
        `Entry ${index + 1} of SPARC_PUSH_ALLOW is not a host. It takes hosts such as hooks.example.com, *.example.com, 127.0.0.1:8080 or 10.0.0.0/8, with commas between them.`,
      );
    });
}

function rangeRule(entry: string): HostRule {
  const [network, bits] = ipaddr.parseCIDR(entry);
  return (host) => {
    const address = isIP(host) ? ipaddr.process(host) : undefined;
    return address?.kind() === network.kind() && address.match(network, bits);
  };
}

function hostRule(entry: string): HostRule | undefined {
  const isOrigin = /^https?:\/\//i.test(entry);
  const isWildcard = entry.startsWith('*.');
  const authority = isIPv6(entry) ? `[${entry}]` : entry.slice(isWildcard ? 2 : 0);
  const url = URL.parse(isOrigin ? entry : `http://${authority}`);
  if (!url || url.href !== `${url.origin}/` || !/^[\w.:-]+$/.test(hostOf(url))) return undefined;

  const name = hostOf(url);
  const onlyPort = isOrigin || /:\d+\/?$/.test(authority) ? portOf(url) : undefined;
  const names = LOOPBACK.includes(name) ? LOOPBACK : [name];
  return (host, port) =>
    (onlyPort ?? port) === port && (isWildcard ? host.endsWith(`.${name}`) : names.includes(host));
}
