import { spawn, type ChildProcess } from 'node:child_process';
import { linkSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { LOOPBACK } from './ports';

// Runs in the private network: starts the server, and joins each connection that it is handed to it.

const [alias, program = '', ...args] = process.argv.slice(2);
const start = (path: string): ChildProcess => spawn(path, args, { stdio: 'inherit' });

/**
 * Temporal hashes its program's file, up to 600 MB, just to name its system workers, and that is two
 * thirds of its start. So it is started by a hard link, whose name then passes to an empty file.
 */
function startByLink(link: string): ChildProcess {
  const empty = `${link}.empty`;
  try {
    rmSync(link, { force: true });
    writeFileSync(empty, '');
    linkSync(realpathSync(program), link);
  } catch {
    // A link cannot cross file systems.
    return start(program);
  }
  const started = start(link);
  renameSync(empty, link);
  return started;
}

const server = alias ? startByLink(alias) : start(program);
server.once('exit', (code) => process.exit(code ?? 1));
process.once('disconnect', () => server.kill('SIGKILL'));

process.on('message', (port: number, caller?: Socket) => {
  if (!caller) return;
  const inner = connect({ host: LOOPBACK, port, noDelay: true });
  const drop = (): void => void [caller, inner].forEach((socket) => socket.destroy());
  caller.setNoDelay().on('error', drop).pipe(inner).on('error', drop).pipe(caller);
});
