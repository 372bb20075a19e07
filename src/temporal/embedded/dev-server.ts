import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../../domain/errors';
import { LOOPBACK } from './ports';
import type { PrivateNetwork } from './private-network';
import { endIfMarked } from './processes';
import { readRecord, writeRecord } from './server-files';
import type { ServerFiles } from './server-files';

/** With these, a workflow of ten activities takes a fifth of the time, and memory levels off sooner. */
export const DEV_SERVER_FLAGS: readonly string[] = [
  ...['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
  ...['--dynamic-config-value', 'system.enableActivityEagerExecution=true'],
  ...['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
  ...['--dynamic-config-value', 'history.hostLevelCacheMaxSize=2000'],
  ...['--sqlite-pragma', 'journal_mode=WAL'],
];

const START_TIMEOUT_MS = 90_000;
const STOP_TIMEOUT_MS = 1000;

export interface DevServerLaunch {
  cliPath: string;
  files: ServerFiles;
  namespace: string;
  port: number;
  uiPort: number;
  /** Where the server runs, if only this user may reach it. */
  network?: PrivateNetwork;
  /** The CLI is the one that we installed, so it is known to run under any name. */
  isOwnCli?: boolean;
}

export interface DevServer {
  /** Resolves, with the cause, when the process has ended. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

/** Ends the server that a killed owner of this data folder left running, if there is one. */
export async function endLeftoverServer(files: ServerFiles): Promise<boolean> {
  const pid = Number(readRecord(files.pid));
  if (!Number.isInteger(pid) || pid <= 1) return false;
  return endIfMarked(pid, `server start-dev --db-filename ${files.database} `);
}

/** Resolves once the new process itself says that it serves: an open port could be a stranger's. */
export async function launchDevServer(
  launch: DevServerLaunch,
  signal?: AbortSignal,
): Promise<DevServer> {
  const server = spawnDevServer(launch);
  let cause: string | undefined;
  void server.ended.then((ending) => (cause = ending));
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!cause && !signal?.aborted && Date.now() < deadline) {
    if (/^(?:Temporal )?UI: /m.test(readFileSync(launch.files.log, 'utf8'))) return server;
    await sleep(10);
  }
  const reason = cause ?? 'no answer in time';
  await server.stop();
  signal?.throwIfAborted();
  const lines = readFileSync(launch.files.log, 'utf8').trim().split('\n');
  const said = lines.find((line) => /error|panic|fatal/i.test(line)) ?? lines.at(-1) ?? '';
  throw new UnavailableError(
    'temporal',
    `The embedded Temporal server did not start (${reason}): ${said.slice(0, 400)} Its log is ${launch.files.log}.`,
  );
}

function spawnDevServer(launch: DevServerLaunch): DevServer {
  const { cliPath, files, namespace, port, uiPort, network, isOwnCli } = launch;
  const argv = [
    cliPath,
    ...['server', 'start-dev', '--db-filename', files.database, '--namespace', namespace],
    ...['--ip', LOOPBACK, '--port', String(port), '--ui-port', String(uiPort)],
    ...['--log-level', 'error', ...DEV_SERVER_FLAGS],
  ];
  const log = openSync(files.log, 'w');
  const [program = cliPath, ...args] = network?.enclose(argv, isOwnCli ? files.alias : '') ?? argv;
  const child = spawn(program, args, {
    cwd: files.folder,
    stdio: network ? ['ignore', log, log, 'ipc'] : ['ignore', log, log],
    // Out of our process group, so that Ctrl-C leaves it up until the worker has drained.
    detached: true,
    windowsHide: true,
    // It gets none of our secrets, and none of the user's Temporal client settings.
    env: { HOME: files.folder, APPDATA: files.folder },
  });
  if (child.pid) writeRecord(files.pid, child.pid);
  closeSync(log);
  network?.leadTo(child);

  const kill = (): void => void child.kill('SIGKILL');
  process.once('exit', kill);
  const ended = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(error.message));
    child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).finally(() => {
    process.off('exit', kill);
    rmSync(files.pid, { force: true });
  });

  return {
    ended,
    async stop() {
      // Asked politely, it lingers over open long polls, and all that it acknowledged is on disk.
      // Bubblewrap would end before the server has, so the relay is told, by the end of its channel.
      if (child.connected) child.disconnect();
      else kill();
      const timer = setTimeout(kill, STOP_TIMEOUT_MS);
      await ended;
      clearTimeout(timer);
    },
  };
}
