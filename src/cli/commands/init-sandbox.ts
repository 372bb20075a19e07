import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diagnoseSandboxes } from '../../app/diagnosis';
import type { SetupFinding } from '../../app/diagnosis';
import { loadCommandConfig } from '../../config';
import { shellWord } from '../../domain/shell-word';

export interface SandboxAdvice {
  checks: SetupFinding[];
  /** Where bubblewrap cannot run: the command that runs a task in a container instead. */
  container?: string;
}

export interface ContainerNeeds {
  settingsFile: string;
  /** A key that is not in the settings file. */
  keyVariable?: string;
  server?: { variable: string; url: string };
}

export const CONTAINER_CAVEAT =
  'It builds the image from a clone of durable-sparc the first time. This command has never been run: no image has been built, and only Linux has been tested.';

const LOOPBACK = /^((?:https?:\/\/)?)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?=[:/]|$)/;

/** One line for sh and PowerShell, to be typed in a repository. */
export function containerCommand(
  platform: NodeJS.Platform,
  { settingsFile, keyVariable, server }: ContainerNeeds,
): string {
  const word = (text: string): string =>
    platform === 'win32' ? `'${text.replaceAll("'", "''")}'` : shellWord(text);
  const root = dirname(require.resolve('#package.json'));
  const clone = existsSync(join(root, 'Dockerfile')) ? word(root) : 'PATH/TO/CLONE';
  // In the container, loopback is the container.
  const url = server?.url.replace(LOOPBACK, '$1host.docker.internal');
  return [
    'docker run --rm -it --init',
    // Docker forbids the namespaces and mounts that bubblewrap makes.
    ...['seccomp', 'apparmor', 'systempaths'].map((it) => `--security-opt ${it}=unconfined`),
    '-v sparc-data:/data -v sparc-cache:/cache -v "${PWD}:/work" -w /work',
    `-v ${word(`${settingsFile}:/config/durable-sparc/settings.env:ro`)} -e XDG_CONFIG_HOME=/config`,
    // The mounted folder may seem to be another user's.
    '-e GIT_CONFIG_COUNT=1 -e GIT_CONFIG_KEY_0=safe.directory -e GIT_CONFIG_VALUE_0=/work',
    ...(keyVariable ? [`-e ${keyVariable}`] : []),
    ...(server && url !== server.url ? [`-e ${word(`${server.variable}=${url}`)}`] : []),
    `$(docker build -q ${clone})`,
    'sparc run "YOUR REQUEST" --repo . --out out',
  ].join(' ');
}

export async function sandboxAdvice(
  needs: ContainerNeeds,
  platform = process.platform,
): Promise<SandboxAdvice> {
  if (platform === 'linux') {
    try {
      return { checks: await diagnoseSandboxes(loadCommandConfig()) };
    } catch (error) {
      return { checks: [{ name: 'Settings', result: 'wrong', detail: (error as Error).message }] };
    }
  }
  const detail =
    platform === 'win32'
      ? 'No task runs on Windows itself. Use WSL 2, or a container.'
      : 'Repositories and Python need bubblewrap, which needs Linux. Here only one-module tasks in TypeScript and JavaScript run.';
  return {
    checks: [{ name: 'Sandbox', result: 'note', detail }],
    container: containerCommand(platform, needs),
  };
}
