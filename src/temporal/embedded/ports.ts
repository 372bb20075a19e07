import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { PermanentError } from '../../domain/errors';

export const LOOPBACK = '127.0.0.1';

export interface PortWish {
  variable: string;
  /** What the user set: it is that port or an error. 0 asks for any. */
  chosen: number | undefined;
  /** Tried when the user set nothing. */
  usual: number;
}

export async function choosePort({ variable, chosen, usual }: PortWish): Promise<number> {
  const port = (await tryPort(chosen ?? usual)) ?? (chosen ? undefined : await tryPort(0));
  if (port) return port;
  throw new PermanentError(
    `Port ${chosen ?? usual} (${variable}) is in use or not allowed. Stop what holds it, or unset ${variable} ` +
      'to get a free port. To use a Temporal server that is already running, set TEMPORAL_ADDRESS.',
  );
}

function tryPort(port: number): Promise<number | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(undefined));
    server.listen(port, LOOPBACK, () => {
      const bound = (server.address() as AddressInfo).port;
      server.close(() => resolve(bound));
    });
  });
}
