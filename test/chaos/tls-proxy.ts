import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, constants, createSecureServer, type Http2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

export const SERVER_NAME = 'temporal.test';

const UNAUTHENTICATED = '16';

/** Writes NAME.crt and NAME.key: `ca` and `other-ca`, and `server` and `client`, signed by `ca`. */
export function makeCertificates(folder: string) {
  const make = (name: string, ...rest: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
    const files = ['-keyout', `${name}.key`, '-out', `${name}.crt`];
    const args = ['req', '-x509', '-days', '1', '-subj', `/CN=${name}`, ...key, ...files, ...rest];
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  };
  const signed = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  make('ca');
  make('other-ca');
  make('server', ...signed, '-addext', `subjectAltName=DNS:${SERVER_NAME}`);
  make('client', ...signed, '-addext', 'extendedKeyUsage=clientAuth');
}

/** Guards a Temporal server as a hosted one is guarded: by TLS, and a key or a client certificate. */
export async function startTlsProxy(upstream: string, folder: string, key?: string) {
  const pem = (name: string) => readFileSync(join(folder, name));
  const byCertificate = key === undefined && { ca: pem('ca.crt'), requestCert: true };
  const server = createSecureServer({
    cert: pem('server.crt'),
    key: pem('server.key'),
    rejectUnauthorized: true,
    ...byCertificate,
  });
  const far = connect(`http://${upstream}`).on('error', () => undefined);
  const sessions: Http2Session[] = [far];
  const proxy = {
    address: '',
    key,
    /** The names of the gRPC methods. */
    passed: new Set<string>(),
    refused: new Set<string>(),
    async close() {
      for (const session of sessions) session.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };

  server.on('session', (session) => sessions.push(session));
  server.on('stream', (near, headers) => {
    near.on('error', () => undefined);
    const method = headers[':path']!.split('/').at(-1)!;
    if (proxy.key !== undefined && headers.authorization !== `Bearer ${proxy.key}`) {
      proxy.refused.add(method);
      const status = { 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'Bad key' };
      near.resume().respond({ 'content-type': 'application/grpc', ...status }, { endStream: true });
      return;
    }
    proxy.passed.add(method);
    const call = far.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    call.on('error', () => near.destroy()).on('trailers', (received) => (trailers = received));
    call.on('response', (answer) => {
      if (near.destroyed) return;
      if ('grpc-status' in answer) return near.respond(answer, { endStream: true });
      near.respond(answer, { waitForTrailers: true });
      call.pipe(near.on('wantTrailers', () => near.sendTrailers(trailers)));
    });
    near.on('close', () => call.close(constants.NGHTTP2_CANCEL)).pipe(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
