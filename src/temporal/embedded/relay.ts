import { spawn } from 'node:child_process';
import { connect, type Socket } from 'node:net';
import { LOOPBACK } from './ports';

// Runs in the private network: starts the server, and joins each connection that it is handed to it.

const [program = '', ...args] = process.argv.slice(2);
const server = spawn(program, args, { stdio: 'inherit' });
server.once('exit', (code) => process.exit(code ?? 1));
process.once('disconnect', () => server.kill('SIGKILL'));

process.on('message', (port: number, caller?: Socket) => {
  if (!caller) return;
  const inner = connect({ host: LOOPBACK, port, noDelay: true });
  const drop = (): void => void [caller, inner].forEach((socket) => socket.destroy());
  caller.setNoDelay().on('error', drop).pipe(inner).on('error', drop).pipe(caller);
});
