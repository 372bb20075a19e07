import { isIP, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { PermanentError } from '../domain/errors';
import { hostOf, portOf } from './addresses';

export type HostRule = (host: string, port: number) => boolean;

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

/** An entry is a name, `*.name`, an address or an origin, each with an optional port; or a CIDR range. */
export function parseAllowList(entries: string[]): HostRule[] {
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
