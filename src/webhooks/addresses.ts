import ipaddr, { IPv4, IPv6 } from 'ipaddr.js';

const GLOBAL_IPV6 = IPv6.parseCIDR('2000::/3');
const NAT64 = IPv6.parseCIDR('64:ff9b::/96');

/** Whether the address is on the internet. An IPv4 address inside an IPv6 one is judged as itself. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address instanceof IPv4) return address.range() === 'unicast';
  if (address.match(NAT64)) return new IPv4(address.toByteArray().slice(12)).range() === 'unicast';
  return address.match(GLOBAL_IPV6) && address.range() === 'unicast';
}

/** The URL's host in its one spelling: no brackets, no final dot. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}
