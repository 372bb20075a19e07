import { execFile, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type Server, type Socket } from 'node:net';
import { endianness } from 'node:os';
import { promisify } from 'node:util';
import { LOOPBACK } from './ports';

// Temporal's development server has no login, no TLS and no Unix socket, and each of its services
// listens on a port of its own. So it runs in a network namespace that nothing else can reach. We hold
// its two public ports, and hand the connections of this user to a relay inside.

const ISOLATION = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--die-with-parent'];
const ESTABLISHED = '01';
const ROOT = 0;
/** The kernel's table can skip a row while other connections come and go. */
const LOOKS = 3;

/** Why no private network can be had here; undefined if one can. */
export async function whyNoPrivateNetwork(bwrap?: string): Promise<string | undefined> {
  if (process.platform !== 'linux') return 'only Linux can keep them out';
  if (!bwrap) return 'bubblewrap is not installed';
  return promisify(execFile)(bwrap, [...ISOLATION, bwrap, '--version'], { cwd: '/', env: {} }).then(
    () => undefined,
    () => 'bubblewrap may not make a network namespace here',
  );
}

export class PrivateNetwork {
  private readonly gates: Server[] = [];
  private relay?: ChildProcess;

  constructor(private readonly bwrap: string) {}

  /** Holds these ports until `close`, so that nobody else can take them while the server restarts. */
  async open(ports: number[]): Promise<void> {
    for (const port of ports) {
      const gate = createServer(
        { pauseOnConnect: true },
        (socket) => void this.admit(socket, port),
      );
      this.gates.push(gate);
      await once(gate.listen(port, LOOPBACK), 'listening');
    }
  }

  /**
   * The command that runs `argv` inside. Start it with an IPC channel, and give it to `leadTo`.
   * For `alias`, see the relay.
   */
  enclose(argv: string[], alias = ''): string[] {
    const relay = require.resolve('#dist/src/temporal/embedded/relay.js');
    return [this.bwrap, ...ISOLATION, process.execPath, relay, alias, ...argv];
  }

  leadTo(relay: ChildProcess): void {
    this.relay = relay;
  }

  close(): void {
    for (const gate of this.gates.splice(0)) gate.close();
  }

  private async admit(socket: Socket, port: number): Promise<void> {
    socket.on('error', () => socket.destroy());
    const user = await userAt(socket.remotePort ?? 0, port, socket.remoteAddress);
    // Root can read the database anyway, and it is who forwards a port under WSL.
    const isOwner = user === process.getuid?.() || user === ROOT;
    if (!isOwner || !this.relay?.connected) return void socket.destroy();
    this.relay.send(port, socket, (error) => error && socket.destroy());
  }
}

async function userAt(from: number, to: number, address = ''): Promise<number | undefined> {
  if (address !== LOOPBACK) return undefined;
  for (let look = 0; look < LOOKS; look++) {
    for (const table of ['/proc/net/tcp', '/proc/net/tcp6']) {
      const user = userOfConnection(await readFile(table, 'latin1').catch(() => ''), from, to);
      if (user !== undefined) return user;
    }
  }
  return undefined;
}

/** Who holds the calling end of a loopback connection, by the text of `/proc/net/tcp` or `tcp6`. */
export function userOfConnection(table: string, from: number, to: number): number | undefined {
  const [plain, mapped] =
    endianness() === 'LE' ? ['0100007F', 'FFFF0000'] : ['7F000001', '0000FFFF'];
  const isEnd = (end: string | undefined, port: number): boolean => {
    const ending = `${plain}:${port.toString(16).toUpperCase().padStart(4, '0')}`;
    return end === ending || end === `${'0'.repeat(16)}${mapped}${ending}`;
  };
  for (const row of table.split('\n')) {
    const [, local, remote, state, , , , user, , inode] = row.trim().split(/\s+/);
    // A socket that its process has closed has no inode, and is listed as root's.
    const isHeld = state === ESTABLISHED && inode !== '0';
    if (isHeld && isEnd(local, from) && isEnd(remote, to)) return Number(user);
  }
  return undefined;
}
