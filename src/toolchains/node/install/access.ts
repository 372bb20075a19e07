import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText } from '../../../domain/text-decoding';
import { tool } from '../../environment';
import { type Access, homeOf, mountPaths } from '../../installer';
import type { Mount } from '../../jail';
import { INSIDE } from '../../places';
import type { Settings } from '../../settings';
import type { ManagerKind } from '../packages';

/** The lines of the operator's npm settings that say how to reach a registry, in order. */
export type Registries = [key: string, value: string][];

const KEPT =
  /^(?:(?:@[^:]+:)?registry|\/\/.+|(?:https?-)?proxy|noproxy|ca(?:\[\]|file)?|cert|key|strict-ssl|fetch-[a-z-]+|before|min-release-age)$/;
const SECRET = /(?:registry|proxy|_auth|_authToken|_password|key)$/;

/** They always name a `registry`: `fallback`, if the operator names none. */
export async function readRegistries(settings: Settings, fallback: string): Promise<Registries> {
  const { variables } = settings;
  const fromVariables = Object.entries(variables).flatMap(([name, value]): [string, string][] => {
    const key = /^npm_config_(.+)/i.exec(name)?.[1];
    if (!key) return [];
    return [[key.startsWith('//') ? key : key.toLowerCase().replaceAll('_', '-'), value]];
  });
  const named = new Map(fromVariables);
  const prefix = named.get('prefix') ?? dirname(dirname(process.execPath));
  const files = [
    named.get('globalconfig') ?? join(prefix, 'etc/npmrc'),
    named.get('userconfig') ?? join(homeOf(settings), '.npmrc'),
  ];
  const texts = await Promise.all(files.map((file) => readFile(file).then(decodeText, () => '')));
  const fromFiles = texts
    .join('\n')
    .replace(/\$\{(\w+)\??\}/g, (_, name: string) => variables[name] ?? '')
    .split(/\r?\n/)
    .flatMap((line): [string, string][] => {
      const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(line) ?? [];
      return key ? [[key.trim(), value.trim()]] : [];
    });
  const kept = [...fromFiles, ...fromVariables].filter(([key]) => KEPT.test(key));
  return valueOf(kept, 'registry') ? kept : [...kept, ['registry', fallback]];
}

const unquoted = (value: string): string => value.replace(/^["']|["']$/g, '');

/** As in npm, the last of a name wins. */
function valueOf(registries: Registries, name: string): string | undefined {
  const value = registries.findLast(([key]) => key === name)?.[1];
  return value ? unquoted(value) : undefined;
}

const valuesOf = (registries: Registries, keys: RegExp): string[] =>
  registries.filter(([key]) => keys.test(key)).map(([, value]) => unquoted(value));

/** Where the operator gets a package from. It ends in a slash. */
export function registryOf(registries: Registries, name = ''): string {
  const scoped = valueOf(registries, `${name.split('/')[0]}:registry`);
  return (scoped ?? valueOf(registries, 'registry') ?? '').replace(/\/?$/, '/');
}

const withoutScheme = (address: string): string => address.replace(/^\w+:/, '');

/** As in npm, a credential holds for every address below its own, and the nearest wins. */
function credentialOf(registries: Registries, address: string, name: string): string | undefined {
  const place = (key: string): string => key.slice(0, -name.length - 1).replace(/\/?$/, '/');
  const [nearest] = registries
    .map(([key]) => key)
    .filter((key) => key.endsWith(`:${name}`) && withoutScheme(address).startsWith(place(key)))
    .sort((a, b) => b.length - a.length);
  return nearest && valueOf(registries, nearest);
}

/** Every registry that the operator names. */
export const addressesOf = (registries: Registries): string[] =>
  valuesOf(registries, /^(?:@[^:]+:)?registry$/)
    .filter((address) => URL.canParse(address))
    .map((address) => address.replace(/\/?$/, '/'));

/** The operator's registry, proxy and credential settings, as this manager reads them. */
export function accessFor(kind: ManagerKind, registries: Registries): Access {
  const lines = registries.map((setting) => setting.join('='));
  if (kind === 'yarn') lines.push(...yarnSettings(registries));
  const values = valuesOf(registries, SECRET);
  const isBerry = kind === 'berry';
  const { text, variables } = withVariables(
    isBerry ? JSON.stringify(berrySettings(registries)) : lines.join('\n'),
    values,
  );
  const file: Mount = { at: `${INSIDE.home}/${isBerry ? '.yarnrc.yml' : '.npmrc'}`, text };
  // For the dependencies of dependencies: a manager builds what it gets from git, so it has no git.
  const mounts = [file, tool('git', '/bin/false'), ...mountPaths(valuesOf(registries, /file$/))];
  const env: Record<ManagerKind, Access['env']> = {
    npm: {
      npm_config_git: '/bin/false',
      npm_config_allow_git: 'none',
      npm_config_allow_remote: 'none',
    },
    pnpm: {},
    yarn: { YARN_REGISTRY: registryOf(registries) },
    berry: { YARN_ENABLE_SCRIPTS: '0' },
  };
  return { mounts, values, env: { ...env[kind], ...variables } };
}

/** Secrets stay out of files: any package may depend on a `file:` folder, which is then copied. */
function withVariables(
  text: string,
  secrets: string[],
): { text: string; variables: Access['env'] } {
  const variables: Access['env'] = {};
  const long = secrets
    .map((one) => one.replace(/\/$/, ''))
    .filter((one) => /^[^\s"\\]{8,}$/.test(one));
  for (const [at, secret] of long.sort((a, b) => b.length - a.length).entries()) {
    variables[`SPARC_REGISTRY_${at}`] = secret;
    text = text.replaceAll(secret, () => `\${SPARC_REGISTRY_${at}}`);
  }
  return { text, variables };
}

/** Yarn 1 has another default registry, and finds a credential only at a registry's very address. */
function yarnSettings(registries: Registries): string[] {
  const credentials = addressesOf(registries).flatMap((address) =>
    ['_authToken', '_auth', 'username', '_password'].flatMap((name) => {
      const value = credentialOf(registries, address, name);
      return value ? `${withoutScheme(address)}:${name}=${value}` : [];
    }),
  );
  return [`registry=${registryOf(registries)}`, 'always-auth=true', ...credentials];
}

/** Yarn 2 and later read no .npmrc. They send a token to any address, so only registries are open. */
function berrySettings(registries: Registries): object {
  const addresses = [registryOf(registries), ...addressesOf(registries)];
  const hosts = addresses.map((address) => new URL(address).hostname);
  const serverFor = (scope: string): object => {
    const address = registryOf(registries, scope);
    const credential = (name: string): string | undefined =>
      credentialOf(registries, address, name);
    const [user, password] = [credential('username'), credential('_password')];
    const pair = user && password && `${user}:${Buffer.from(password, 'base64').toString()}`;
    const [npmAuthToken, npmAuthIdent] = [credential('_authToken'), credential('_auth') ?? pair];
    const npmAlwaysAuth = Boolean(npmAuthToken ?? npmAuthIdent);
    return { npmRegistryServer: address.slice(0, -1), npmAuthToken, npmAuthIdent, npmAlwaysAuth };
  };
  const scopes = registries.flatMap(([key]) => /^@([^:]+):registry$/.exec(key)?.[1] ?? []);
  return {
    ...serverFor(''),
    npmScopes: Object.fromEntries(scopes.map((scope) => [scope, serverFor(`@${scope}`)])),
    enableNetwork: false,
    networkSettings: Object.fromEntries(hosts.map((host) => [host, { enableNetwork: true }])),
    unsafeHttpWhitelist: hosts,
    httpProxy: valueOf(registries, 'proxy'),
    httpsProxy: valueOf(registries, 'https-proxy'),
    enableStrictSsl: valueOf(registries, 'strict-ssl') !== 'false',
  };
}
