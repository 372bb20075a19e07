import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { PermanentError } from '../domain/errors';
import { describeLimit, type JailJob, type JailExit, type Mount, sameInside } from './jail';
import { INSIDE } from './places';
import { tidier } from './reports/messages';
import type { Settings } from './settings';
import type { Host } from './toolchain';

/** How an installer reaches the operator's registry. No test run is given any of it. */
export interface Access {
  env: Record<string, string>;
  mounts: Mount[];
  /** Setting values that may be, or hold, a secret. */
  values: string[];
}

export interface InstallStep {
  /** The program, such as `pnpm`. */
  name: string;
  /** Shell under `set -e`. It starts in `INSIDE.packages`, which is the step's folder. */
  script: string;
  mounts: Mount[];
  env?: Record<string, string>;
  /** Host folders whose names are struck from messages. */
  hidden?: string[];
  /** The progress line, in place of the usual one. */
  progress?: string;
}

/** The package manager refused, as for a package that does not exist. */
export class NotInstalled extends PermanentError {}

const PROXY = /^(?:https?|all|no)_proxy$/i;
const CERTIFICATES = /^(?:SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|(?:REQUESTS|CURL)_CA_BUNDLE)$/;
const BUSY = String.raw`(?:408|429|50[0234]|52\d)`;
// As npm, pnpm, Yarn, pip, uv, Go, Maven and Cargo word them.
const PASSING_FAULT = new RegExp(
  [
    String.raw`\bE(?:CONNRESET|CONNREFUSED|(?:SOCKET)?TIMEDOUT|AI_AGAIN|PIPE)\b`,
    String.raw`(?:\bE|FETCH_|\bgot |too many |returned(?: a)? |HTTP(?: error)? |(?:status|response)(?: code)?:? )${BUSY}\b`,
    String.raw`\b${BUSY}:? \(?(?:Too Many|Internal Server|Bad Gateway|Service|Gateway|Request Time)`,
    'connection (?:reset|refused|aborted|closed)|socket hang up|failed to respond|unexpected EOF|": EOF',
    '(?:read|connect|connection|operation) timed out|i/o timeout|handshake timeout|RemoteDisconnected',
    'temporary failure in name resolution|spurious network error|premature end of',
  ].join('|'),
  'i',
);
const RETRY_AFTER_MS = [1000, 4000];
const STILL_GOING_MS = 20_000;

export const homeOf = ({ variables }: Settings): string => variables.HOME ?? homedir();

export const netrc = (settings: Settings): Mount => ({
  at: `${INSIDE.home}/.netrc`,
  host: settings.variables.NETRC ?? join(homeOf(settings), '.netrc'),
});

/** Mounts those of the values that are paths or file: URLs. */
export function mountPaths(values: string[]): Mount[] {
  const paths = values.map((value) => value.replace(/^file:\/\//, ''));
  return paths.filter((path) => isAbsolute(path)).map(sameInside);
}

/**
 * Runs a package manager with the network and the operator's registry settings. The step must run
 * none of the project's or its packages' code. It is repeated, in the same folder, while the
 * registry is busy.
 */
export async function download(
  host: Host,
  step: InstallStep & { access: Access },
  folder: string,
  scratch: string,
): Promise<JailExit> {
  const { settings, signal, onProgress } = host;
  const { name, access, progress = `Downloading packages with ${name}` } = step;
  const pick = (names: RegExp): Record<string, string> =>
    Object.fromEntries(Object.entries(settings.variables).filter(([key]) => names.test(key)));
  const [proxies, certificates] = [pick(PROXY), pick(CERTIFICATES)];
  const operators = [
    ...access.mounts,
    ...mountPaths(Object.values(certificates).flatMap((value) => value.split(':'))),
  ];
  const online = {
    ...step,
    progress,
    mounts: [...step.mounts, ...operators],
    env: { ...proxies, ...certificates, ...step.env, ...access.env },
    network: true,
  };
  for (let attempt = 0; ; attempt++) {
    const exit = await runStep(host, online, folder, scratch);
    if (exit.code === 0) return exit;
    const secrets = [...access.values, ...Object.values(proxies)];
    const printed = strikeSecrets(printedBy(exit), secrets);
    const hidden = online.mounts.flatMap((mount) => ('host' in mount ? mount.host : []));
    const said = tidier(hidden)(printed);
    const fault = PASSING_FAULT.exec(printedBy(exit))?.[0];
    if (!fault) {
      throw new NotInstalled(`${name} could not install the repository's packages:\n${said}`);
    }
    const pause = RETRY_AFTER_MS[attempt];
    // Not in the program's own words: pip ends on "No matching distribution found".
    const busy = `The package registry is busy or out of reach (${name}: ${fault})`;
    if (pause === undefined) throw new Error(`${busy}.`);
    onProgress(`${busy}. Trying again`);
    await delay(pause, undefined, { signal });
  }
}

/** Runs install scripts or a compiler, with no network and no credentials. */
export async function build(
  host: Host,
  step: InstallStep,
  folder: string,
  scratch: string,
): Promise<JailExit> {
  const { name, hidden = [], progress = `Building packages with ${name}` } = step;
  const exit = await runStep(host, { ...step, progress }, folder, scratch);
  if (exit.code === 0) return exit;
  throw new PermanentError(
    `${name} could not build the repository's packages, which it does with no network:\n` +
      tidier(hidden)(printedBy(exit)),
  );
}

const printedBy = ({ stdout, stderr }: JailExit): string => `${stdout}\n${stderr}`;

async function runStep(
  { settings, jail, slots, logger, signal, onProgress }: Host,
  step: InstallStep & Pick<JailJob, 'network'> & { progress: string },
  folder: string,
  scratch: string,
): Promise<JailExit> {
  const job = {
    script: `set -e; cd ${INSIDE.packages}\n${step.script}`,
    mounts: [{ at: INSIDE.packages, host: folder, writable: true }, ...step.mounts],
    env: step.env ?? {},
    timeLimitMs: settings.installTimeLimitMs,
    network: step.network,
  };
  logger.info(step.progress);
  onProgress(step.progress);
  let seconds = 0;
  const tick = (): void => onProgress(`${step.progress} (${(seconds += STILL_GOING_MS / 1000)} s)`);
  const ticker = setInterval(tick, STILL_GOING_MS);
  const exit = await slots
    .use(signal, () => jail.run(job, scratch, signal))
    .finally(() => clearInterval(ticker));
  if (!exit.limit) return exit;
  const reason = describeLimit(exit, settings, 'SPARC_REPO_INSTALL_SECONDS');
  throw new PermanentError(`${step.progress} ${reason}.`);
}

/** Registries put tokens in a URL's password, path and query, so only its host is kept. */
export function strikeSecrets(text: string, values: string[]): string {
  const secrets = values.flatMap((value) => {
    if (!/^[a-z][a-z\d+]*:\/\//i.test(value) || !URL.canParse(value)) return value;
    const { username, password, pathname, search } = new URL(value);
    const parts = [username, password, search.slice(1), ...pathname.split('/')];
    return parts.filter((part) => part.length > 7 || part === password);
  });
  return secrets
    .filter((secret) => secret.length > 3)
    .sort((a, b) => b.length - a.length)
    .reduce(
      (rest, secret) => rest.replaceAll(secret, '[secret]'),
      text.replace(/\b(https?|socks\w*):\/\/(?:[^\s/]*@)?([^\s/?]*)\S*/gi, '$1://$2'),
    );
}
