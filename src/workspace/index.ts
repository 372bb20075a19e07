import { LRUCache } from 'lru-cache';
import type { Logger } from '../domain/ports/logger';
import type { Repo, Snapshots } from '../domain/ports/repo';
import type { BlobStore } from '../domain/ports/store';
import { strayLinks } from './check-out';
import { openRepo, treeOf } from './open-repo';
import type { RepoSettings } from './settings';
import { decodeSnapshot, digestOf, encodeSnapshot } from './snapshot-format';
import { readArchive, readUpload } from './sources/archive';
import { readRemote } from './sources/remote';
import { createChangeStore } from './stored-change';
import { byPath, checkTree, requireFiles, withChange, type Tree } from './tree';

export { repoBefore, repoOf, repoOfArchive, repoWith } from './open-repo';
export { pathsOfPatch } from './patch';
export { REPO_DEFAULTS, type RepoSettings } from './settings';

/** Roughly what a file's path and records take in memory. */
const BYTES_PER_ENTRY = 400;

export function createSnapshots(
  settings: RepoSettings,
  blobs: BlobStore,
  logger: Logger,
): Snapshots {
  const opened = new LRUCache<string, Repo>({ maxSize: settings.cacheBytes });
  const opening = new Map<string, Promise<Repo>>();

  const keyOf = (caller: string, snapshot: string): string => JSON.stringify([caller, snapshot]);

  const keep = async (caller: string, snapshot: string, tree: Tree): Promise<Repo> => {
    const repo = openRepo(tree, await digestOf(tree), settings);
    const bytes = repo.files.reduce((sum, { size }) => sum + size + BYTES_PER_ENTRY, 1);
    // Its checkouts' git objects take up to as much again. One that fits by itself is always kept.
    const size = Math.max(bytes, Math.min(2 * bytes, settings.cacheBytes));
    opened.set(keyOf(caller, snapshot), repo, { size });
    return repo;
  };

  const store = async (caller: string, tree: Tree): Promise<string> => {
    checkTree(tree, settings);
    const snapshot = await blobs.put(caller, await encodeSnapshot(tree));
    logger.debug('Stored a repository', { snapshot, files: tree.size });
    const strays = strayLinks(tree);
    if (strays.length > 0) {
      const context = { snapshot, count: strays.length, first: strays[0] };
      logger.warn('Links that lead out of a repository will not be checked out', context);
    }
    // It is opened next, and reading it back would take several times its size.
    if (!opened.has(keyOf(caller, snapshot)))
      await keep(caller, snapshot, new Map([...tree].sort(byPath)));
    return snapshot;
  };

  const load = async (caller: string, snapshot: string): Promise<Repo> =>
    keep(caller, snapshot, await decodeSnapshot(await blobs.read(caller, snapshot)));

  const open: Snapshots['open'] = (caller, snapshot) => {
    const key = keyOf(caller, snapshot);
    const known = opened.get(key) ?? opening.get(key);
    if (known) return Promise.resolve(known);
    const loading = load(caller, snapshot).finally(() => opening.delete(key));
    opening.set(key, loading);
    return loading;
  };

  return {
    fromArchive: async (caller, archive, signal) =>
      store(caller, requireFiles(await readArchive(archive, settings, signal))),
    async fromUrl(caller, source, signal) {
      const read = (hash: string): Promise<Uint8Array> => blobs.read(caller, hash);
      const tree =
        'pieces' in source
          ? await readUpload(source.pieces, read, settings, signal)
          : await readRemote(source, settings, signal);
      return store(caller, requireFiles(tree));
    },
    ofNothing: (caller) => store(caller, new Map()),
    async withChange(caller, snapshot, change) {
      return store(caller, withChange(treeOf(await open(caller, snapshot)), change));
    },
    ...createChangeStore(blobs),
    open,
  };
}
