import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { steadyPort } from '../support/processes';

/** Stands before a server on loopback, and can refuse connections for a while. */
export async function startRelay(url: string) {
  const relayed = new URL(url);
  const target = Number(relayed.port);
  const port = await steadyPort();
  relayed.port = String(port);
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(target, '127.0.0.1');
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => (near.destroy(), far.destroy()));
    }
  });
  const start = () => once(server.listen(port, '127.0.0.1'), 'listening');
  await start();
  return {
    url: relayed.href,
    start,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
