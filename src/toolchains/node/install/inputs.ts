import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Files } from '../../../domain/ports/repo';
import { notFromRegistry } from '../../environment';
import { isIn, pathsOf, readParsed } from '../../repo-files';
import { DEPENDENCY_LISTS, isRecord, type Manifest, readManifest, stringsIn } from '../manifest';
import { isInstalled, type Packages, PNPM_WORKSPACE } from '../packages';
import { readLock } from './lock-files';
import type { Manager } from './managers';
import { isPackageName, Specifiers } from './specifiers';

/** All that a package manager is shown while it has the network, by path from the root. */
export type Inputs = Map<string, string | Uint8Array>;

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const MANIFEST_FIELDS = words(`
  name version private license funding engines os cpu bin workspaces ${DEPENDENCY_LISTS.join(' ')}
  peerDependenciesMeta dependenciesMeta bundleDependencies bundledDependencies overrides
  resolutions installConfig allowScripts`);
/** Settings that shape the installed tree. None names an address, a program or a credential. */
const TREE_SETTINGS = words(`
  legacyPeerDeps installStrategy installLinks strictPeerDeps ignoreScripts lockfileVersion
  packages catalog catalogs overrides packageExtensions patchedDependencies peerDependencyRules
  autoInstallPeers strictPeerDependencies dedupePeerDependents resolvePeersFromWorkspaceRoot
  resolutionMode nodeLinker shamefullyHoist hoist hoistPattern publicHoistPattern
  hoistWorkspacePackages linkWorkspacePackages preferWorkspacePackages excludeLinksFromLockfile
  peersSuffixMaxLength ignoredOptionalDependencies allowNonAppliedPatches allowUnusedPatches
  onlyBuiltDependencies neverBuiltDependencies ignoredBuiltDependencies allowBuilds
  dangerouslyAllowAllBuilds compressionLevel enableScripts enableTransparentWorkspaces
  nmHoistingLimits nmSelfReferences pnpMode pnpFallbackMode pnpEnableEsmLoader`);
/** Of those, the ones that hold version specifiers. */
const WITH_SPECIFIERS = ['overrides', 'resolutions', 'catalog', 'catalogs', 'packageExtensions'];
const MANAGERS_OWN =
  /(?:^|\/)(?:\.(?:npmrc|yarnrc.*|pnp.*|env.*)|pnpmfile\.js|pnpm-(?:workspace|lock)\.yaml|yarn\.lock|package-lock\.json|npm-shrinkwrap\.json|package\.(?:json5?|yaml))$/;

const camelCase = (key: string): string =>
  key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
const pick = (
  from: object,
  keep: (key: string, value: unknown) => boolean,
): Record<string, unknown> =>
  Object.fromEntries(Object.entries(from).filter(([key, value]) => keep(key, value)));

/**
 * Manifests with no scripts, the lock file with no addresses, and the settings that shape the tree.
 * Hooks, plugins, a committed copy of the manager and the project's registries are left out: they
 * would run its code beside the operator's credentials, or send those elsewhere.
 */
export async function readInputs(
  repo: Files,
  packages: Packages,
  manager: Manager,
): Promise<Inputs> {
  const { root } = packages;
  const specifiers = new Specifiers(repo, root, manager.kind === 'npm');
  const inputs: Inputs = new Map();

  const treeSettings = (file: string, all: unknown): Record<string, unknown> => {
    // A manager puts the operator's variables in place of `${NAME}`.
    const isKept = (key: string, value: unknown): boolean =>
      TREE_SETTINGS.has(key) && !JSON.stringify(value).includes('${');
    const kept = pick(isRecord(all) ? all : {}, isKept);
    for (const key of WITH_SPECIFIERS) specifiers.check(file, kept[key]);
    for (const patch of stringsIn(kept.patchedDependencies)) {
      if (!specifiers.add(root, patch)) throw notFromRegistry(file, patch);
    }
    return kept;
  };
  const addManifest = (folder: string, manifest: Manifest, isWhole: boolean): void => {
    const file = posix.join(folder, 'package.json');
    const { scripts: _, packageManager: _named, devEngines: _wanted, pnpm, ...rest } = manifest;
    const kept = pick(rest, (key) => isWhole || MANIFEST_FIELDS.has(key));
    for (const key of [...DEPENDENCY_LISTS, ...WITH_SPECIFIERS]) specifiers.check(file, kept[key]);
    const names = DEPENDENCY_LISTS.flatMap((list) => Object.keys(manifest[list] ?? {}));
    const odd = names.find((name) => !isPackageName(name));
    if (odd !== undefined) throw notFromRegistry(file, odd);
    if (pnpm) kept.pnpm = treeSettings(file, pnpm);
    inputs.set(file, JSON.stringify(kept));
    // A manager links a package's program only if the file is there.
    for (const program of stringsIn(manifest.bin).map((path) => posix.join(folder, path))) {
      if (repo.read(program) && !MANAGERS_OWN.test(program) && !inputs.has(program)) {
        inputs.set(program, '#!/usr/bin/env node\n');
      }
    }
  };

  for (const [folder, manifest] of packages.manifests) addManifest(folder, manifest, false);
  const lock = await readLock(repo, manager, specifiers);
  if (lock !== undefined) inputs.set(manager.lockFile, lock);

  const yamlName = { pnpm: PNPM_WORKSPACE, berry: '.yarnrc.yml' }[manager.kind as string];
  const yamlFile = yamlName && posix.join(root, yamlName);
  if (yamlFile && repo.read(yamlFile)) {
    const all = await readParsed(repo, yamlFile, (text): unknown => parse(text));
    inputs.set(yamlFile, stringify(treeSettings(yamlFile, all)));
  }
  const npmrc = posix.join(root, '.npmrc');
  const lines = ((await repo.readText(npmrc)) ?? '').split('\n').filter((line) => {
    const key = /^\s*([\w-]+)(?:\[\])?\s*=[\w\s"'*@/.!-]*$/.exec(line)?.[1];
    return key && !line.includes('\r') && TREE_SETTINGS.has(camelCase(key));
  });
  if (lines.length > 0) inputs.set(npmrc, lines.join('\n'));

  // A local package may name more of them, so go on until none is new.
  const done = new Set<string>();
  for (let size = -1; size !== done.size;) {
    size = done.size;
    for (const folder of [...specifiers.linked].filter((at) => !done.has(`link ${at}`))) {
      done.add(`link ${folder}`);
      const manifest =
        !inputs.has(posix.join(folder, 'package.json')) && (await readManifest(repo, folder));
      if (manifest) addManifest(folder, manifest, false);
    }
    for (const place of [...specifiers.copied].filter((at) => !done.has(`copy ${at}`))) {
      done.add(`copy ${place}`);
      const inside = pathsOf(repo).filter(
        (at) => at === place || (isIn(place, at) && !isInstalled(at)),
      );
      for (const path of inside.filter((at) => !MANAGERS_OWN.test(at))) {
        const content = repo.read(path);
        if (content && content.kind !== 'symlink') inputs.set(path, content.bytes);
      }
      const manifest = await readManifest(repo, place);
      if (manifest) addManifest(place, manifest, true);
    }
  }
  return inputs;
}

export function digest(inputs: Inputs): string {
  const hash = createHash('sha256');
  for (const [path, content] of inputs) hash.update(`${path}\0${content.length}\0`).update(content);
  return hash.digest('hex');
}

export async function writeInputs(folder: string, inputs: Inputs): Promise<void> {
  for (const [path, content] of inputs) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
}
