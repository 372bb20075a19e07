import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * Ends process `pid` if its command line holds `mark`, and says whether it did. A recorded pid
 * proves nothing alone: after a reboot it may be anyone's.
 */
export async function endIfMarked(pid: number, mark: string): Promise<boolean> {
  const isMarked = async (): Promise<boolean> => (await commandLineOf(pid)).includes(mark);
  if (!(await isMarked())) return false;
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
  for (let tries = 0; tries < 250 && (await isMarked()); tries++) await sleep(20);
  return true;
}

/** Empty for a process that has ended. Windows' quotes are dropped, so that marks match everywhere. */
async function commandLineOf(pid: number): Promise<string> {
  try {
    if (process.platform === 'linux') {
      return (await readFile(`/proc/${pid}/cmdline`, 'utf8')).replaceAll('\0', ' ');
    }
    if (process.platform === 'win32') {
      const query = `(Get-CimInstance Win32_Process -Filter 'ProcessId=${pid}').CommandLine`;
      const { stdout } = await run('powershell', ['-NoProfile', '-Command', query]);
      return stdout.replaceAll('"', '');
    }
    return (await run('ps', ['-ww', '-o', 'command=', '-p', String(pid)])).stdout;
  } catch {
    return '';
  }
}
