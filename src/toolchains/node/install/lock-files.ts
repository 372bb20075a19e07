import { posix } from 'node:path';
import { parse } from 'yaml';
import type { Files } from '../../../domain/ports/repo';
import { notFromRegistry } from '../../environment';
import { readParsed } from '../../repo-files';
import { isRecord } from '../manifest';
import { type Registries, registryOf } from './access';
import type { Manager } from './managers';
import type { ManagerKind } from '../packages';
import { npmLockWithoutAddresses, parseNpmLock, restoreNpmLock } from './npm-lock';
import { NAME, type Specifiers, tarballOf } from './specifiers';

/** Stands for the registry in a lock file of Yarn 1, until it is downloaded from or handed back. */
const ANY_REGISTRY = 'https://registry.invalid/';
const YARN_ADDRESS = /^( +resolved) "?(https?:[^"#\s]+)(#\w*)?"?$/gm;
const YARN_DEPENDENCY = /^ {4}\S+ "((?!file:|link:).*)"$/gm;
const PNPM_ADDRESS = /, tarball: ['"]?(https?:[^'"}\s]+)['"]?(?=\})/g;
const PNPM_HOOKS = /^pnpmfileChecksum: .*\n\n?/m;
const BERRY_ADDRESS = /::__archiveUrl=[^"&\s]+(?=")/g;
const BERRY_LOCAL = new RegExp(`^${NAME}@(?:npm|workspace|patch|file|link|portal):`);

/** The lock file with no address of its own. Throws if it takes anything from outside a registry. */
export async function readLock(
  repo: Files,
  { kind, lockFile }: Manager,
  specifiers: Specifiers,
): Promise<string | undefined> {
  if (kind === 'npm') {
    const lock = await readParsed(repo, lockFile, parseNpmLock);
    return lock && npmLockWithoutAddresses(lockFile, lock, specifiers);
  }
  const original = await repo.readText(lockFile);
  if (original === undefined) return undefined;
  // The project's pnpm hooks are not loaded, so their checksum would make the lock seem outdated.
  const text = withoutAddresses(kind, original).replace(PNPM_HOOKS, '');
  const foreign = foreignEntry(kind, text, posix.dirname(lockFile));
  if (foreign !== undefined) throw notFromRegistry(lockFile, foreign);
  // Yarn 1 resolves anew a package's dependency that has no entry of its own.
  for (const [, wanted] of kind === 'yarn' ? text.matchAll(YARN_DEPENDENCY) : []) {
    specifiers.check(lockFile, wanted);
  }
  return text;
}

export function withoutAddresses(kind: ManagerKind, text: string): string {
  if (kind === 'berry') return text.replace(BERRY_ADDRESS, '');
  if (kind === 'yarn') return withYarnRegistry(text, () => ANY_REGISTRY);
  return text.replace(PNPM_ADDRESS, (whole, address: string) => (tarballOf(address) ? '' : whole));
}

function withYarnRegistry(text: string, registry: (name: string) => string): string {
  return text.replace(YARN_ADDRESS, (whole, key: string, address: string, hash?: string) => {
    const found = tarballOf(address);
    if (!found) return whole;
    return `${key} "${registry(found.name)}${found.name}/-/${found.file}${hash ?? ''}"`;
  });
}

/** Yarn 1 fetches from the very address in its lock file. */
export const lockForDownload = (kind: ManagerKind, text: string, registries: Registries): string =>
  kind === 'yarn' ? withYarnRegistry(text, (name) => registryOf(registries, name)) : text;

function foreignEntry(kind: ManagerKind, text: string, root: string): string | undefined {
  const leaves = (path: string): boolean =>
    path.startsWith('/') || /^\.\.(?:\/|$)/.test(posix.join(root, path));
  const isForeign = (address: string): boolean =>
    !address.startsWith('file:') || leaves(address.slice('file:'.length));
  if (kind === 'yarn') {
    const usual = `resolved "${ANY_REGISTRY}`;
    return [...text.matchAll(/^ +"?resolved"?:? +"?([^"\n]*)"?.*/gm)].find(
      ([line, address = '']) => !line.trim().startsWith(usual) && isForeign(address),
    )?.[1];
  }
  // Most lines are of one plain form, and parsing a large lock file takes a second.
  const plain =
    kind === 'pnpm'
      ? /^ {4}resolution: \{integrity: [\w+/=-]+\}$/
      : new RegExp(`^ {2}resolution: "${NAME}@npm:[\\w.+-]+"$`);
  const odd = text
    .split('\n')
    .filter((line) => /\bresolution\b['"]? *:/.test(line) && !plain.test(line));
  return odd
    .find((line) => {
      const { resolution } = parseLine(line);
      if (typeof resolution === 'string') {
        return (
          !BERRY_LOCAL.test(resolution) ||
          /__archiveUrl|@(?:https?|git[\w+]*|exec)%3A/i.test(resolution)
        );
      }
      if (!isRecord(resolution) || resolution.repo !== undefined) return true;
      const { tarball, directory } = resolution;
      if (typeof directory === 'string') return leaves(directory);
      return typeof tarball !== 'string' || isForeign(tarball);
    })
    ?.trim();
}

function parseLine(line: string): Record<string, unknown> {
  try {
    const parsed: unknown = parse(line);
    return isRecord(parsed) ? parsed : {};
  } catch {
    return {};
  }
}

/** What the manager wrote, with the original's addresses put back and none of the operator's. */
export function restoreLock(
  kind: ManagerKind,
  original: string,
  written: string,
  defaults: { npm: string; yarn?: string },
): string {
  const { npm, yarn = npm } = defaults;
  if (kind === 'npm') return restoreNpmLock(original, written, npm);
  const originals = new Map(
    original.split('\n').map((line) => [withoutAddresses(kind, line), line]),
  );
  const registry = original.includes(npm) && !original.includes(yarn) ? npm : yarn;
  const text = withoutAddresses(kind, written)
    .split('\n')
    .map((line) => originals.get(line) ?? line.replace(ANY_REGISTRY, registry))
    .join('\n');
  const hooks = PNPM_HOOKS.exec(original)?.[0] ?? '';
  const same = kind === 'pnpm' ? withOriginalNotes(original, text) : text;
  return same.replace(/^(?=patchedDependencies:|importers:|dependencies:)/m, () => hooks);
}

/** pnpm also refreshes what the registry says of packages that did not change. */
function withOriginalNotes(original: string, written: string): string {
  const plain = (entry: string): string =>
    entry.replace(/\n {4}(?:libc|deprecated):.*(?:\n {6}.*)*/g, '');
  const entries = new Map(original.split('\n\n').map((entry) => [plain(entry), entry]));
  return written
    .split('\n\n')
    .map((entry) => entries.get(plain(entry)) ?? entry)
    .join('\n\n');
}
