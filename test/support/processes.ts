import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { createServer } from 'node:net';

/** The live processes whose working folder is within `folder`. Linux only. */
export function processesIn(folder: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        if (!`${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`)) return [];
        return [{ pid: Number(pid), name: readFileSync(`/proc/${pid}/comm`, 'utf8').trim() }];
      } catch {
        return [];
      }
    });
}

/** False if the process has ended already. */
export function signal(pid: number, name: NodeJS.Signals) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Lies below the ports that the system hands out, so it stays free while its server is down. */
export async function steadyPort(): Promise<number> {
  const port = randomInt(12_000, 32_000);
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch {
    return steadyPort();
  }
  await once(probe.close(), 'close');
  return port;
}
