import { isIP } from 'node:net';
import { AddressGuard, isPublicAddress } from '../../../src/webhooks/address-guard';

// Nothing here opens a socket or asks DNS.
function guard(allow: string[] = [], addresses: string[] = []) {
  return new AddressGuard(allow, async () =>
    addresses.map((address) => ({ address, family: isIP(address) })),
  );
}

test.each([
  ...['0.0.0.0', '127.0.0.1', '10.1.2.3', '172.31.0.1', '192.168.0.1', '169.254.1.1', '100.64.0.1'],
  ...['198.18.0.1', '192.0.2.1', '224.0.0.1', '240.0.0.1', '255.255.255.255'],
  ...['::', '::1', 'fe80::1', 'fec0::1', 'fd00::1', 'ff02::1', '2001:db8::1', '::7f00:1'],
  ...['::ffff:10.0.0.1', '64:ff9b::a00:1', '2002:a00:1::', '2001::1'],
])('%s is not public', (address) => expect(isPublicAddress(address)).toBe(false));

test.each(['8.8.8.8', '172.32.0.1', '2606:4700::1111', '::ffff:8.8.8.8', '64:ff9b::808:808'])(
  '%s is public',
  (address) => expect(isPublicAddress(address)).toBe(true),
);

test.each([
  ...['127.1', '2130706433', '0x7f.0.0.1', '0177.0.0.1', '127.0.0.1.', '[::ffff:127.0.0.1]'],
  ...['LOCALHOST', 'localhost.', 'app.localhost', 'hooks.test@127.0.0.1'],
])('loopback spelled as %s is refused by default', (host) => {
  expect(() => guard().admit(`http://${host}/`)).toThrow('SPARC_PUSH_ALLOW');
});

test.each(['', 'hooks.test/a', 'ftp://hooks.test/', 'file:///a', 'http://'])(
  '"%s" is refused as no HTTP URL',
  (url) => expect(() => guard().admit(url)).toThrow('https://'),
);

test('one private address among public ones refuses the name', async () => {
  await expect(guard([], ['8.8.8.8', '10.0.0.1']).resolve('hooks.test')).rejects.toThrow(
    'not a public',
  );
  expect(await guard([], ['8.8.8.8']).resolve('hooks.test')).toHaveLength(1);
});

test.each([
  [' Hooks.Test ', 'https://hooks.test.:8443/a', 'https://hooks.test.evil.test/'],
  ['*.corp.test', 'https://a.b.corp.test/', 'https://evilcorp.test/'],
  ['hooks.test:80', 'http://hooks.test/', 'https://hooks.test/'],
  ['https://hooks.test/', 'https://hooks.test/a', 'https://hooks.test:8443/'],
  ['127.0.0.1', 'http://localhost:9/', 'https://8.8.8.8/'],
  ['localhost', 'http://[::1]:9/', 'http://127.0.0.2/'],
  ['fd00:0::1', 'http://[fd00::1]:9/', 'http://[fd00::2]/'],
  ['10.0.0.0/8', 'http://10.9.9.9/', 'http://[fd00::1]/'],
  ['10.0.0.0/8', 'http://[::ffff:10.0.0.1]/', 'http://10.0.0.1.evil.test/'],
  ['bücher.test', 'http://xn--bcher-kva.test/', 'http://bucher.test/'],
])('allowing "%s" admits %s and not %s', (entry, admitted, refused) => {
  expect(guard([entry]).admit(admitted)).toEqual(new URL(admitted));
  expect(() => guard([entry]).admit(refused)).toThrow('not among');
});

test.each([
  '*',
  'a b',
  'a.test;b.test',
  'https://a.test/secret',
  'me:secret@a.test',
  '10.0.0.0/99',
])('the entry "%s" stops the start without being quoted', (entry) => {
  expect(() => guard(['a.test', entry])).toThrow(/^Entry 2 of SPARC_PUSH_ALLOW(?!.*secret)/);
});
