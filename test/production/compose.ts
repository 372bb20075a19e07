import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const ROOT = resolve(__dirname, '../..');

export interface Service {
  image?: string;
  entrypoint?: string[];
  environment: Record<string, string>;
  deploy?: { replicas?: number };
  volumes?: { type: string; source: string; target: string }[];
  [more: string]: unknown;
}

function composeCommand(): string[] {
  const found = [['docker', 'compose'], ['docker-compose']].find(
    ([program, ...args]) => spawnSync(program!, [...args, 'version']).status === 0,
  );
  if (found) return found;
  throw new Error(
    'These tests need Docker Compose, but no engine. conda-forge has docker-compose.',
  );
}

/** docker-compose.yml as Compose itself reads it, with these variables in place of a .env file. */
export function composeServices(variables: Record<string, string>): Record<string, Service> {
  const [program, ...args] = composeCommand();
  const flags = ['--env-file', '/dev/null', 'config', '--format', 'json', '--no-env-resolution'];
  const json = execFileSync(program!, [...args, ...flags], {
    cwd: ROOT,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...variables },
    stdio: 'pipe',
  });
  return JSON.parse(json.toString()).services;
}

/** The host file that is mounted at a path of the service's container. */
export function mountedAt({ volumes = [] }: Service, target: string | RegExp): string {
  const mount = volumes.find((each) => each.target === target || each.target.match(target));
  if (!mount) throw new Error(`Nothing is mounted at ${target}.`);
  return mount.source;
}

/** What the Dockerfile's last stage holds and runs. */
export function readImage() {
  const stage = readFileSync(join(ROOT, 'Dockerfile'), 'utf8')
    .split(/^FROM /m)
    .at(-1)!;
  const all = (pattern: RegExp) => [...stage.matchAll(pattern)].map((match) => match.slice(1));
  return {
    files: all(/^COPY --from=build \/app\/(\S+) /gm).map(([path]) => path!),
    environment: Object.fromEntries(all(/^ENV (\w+)=(.*)$/gm)) as Record<string, string>,
    user: all(/^USER (.*)$/gm)[0]?.[0],
    command: JSON.parse(all(/^CMD (.*)$/gm)[0]![0]!) as string[],
    healthCheck: JSON.parse(all(/^HEALTHCHECK .*? CMD (.*)$/gm)[0]![0]!) as string[],
  };
}
