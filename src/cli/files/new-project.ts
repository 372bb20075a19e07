import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join, posix } from 'node:path';
import { strayLinks, withoutStrayLinks, writeTree } from '../../workspace/check-out';
import { readPatch } from '../../workspace/patch';
import { foldersOf } from '../../workspace/paths';
import type { RepoSettings } from '../../workspace/settings';
import { checkTree, withChange, type Tree } from '../../workspace/tree';
import { kindOf, readEntry, statsWithin } from '../../workspace/working-tree';
import { moveAside, type SavedFiles } from './delivery';

const PROJECT_FOLDER = 'project';

/**
 * Writes the files that a patch creates from nothing into a delivery's `project` folder. Anything
 * else of that name is moved aside. Gives the links that lead out, which are not written.
 */
export async function deliverProject(
  delivery: SavedFiles,
  patch: Buffer,
  settings: RepoSettings,
): Promise<string[]> {
  const tree = withChange(new Map(), await readPatch(patch, () => new Map(), settings));
  checkTree(tree, settings);
  const place = join(delivery.folder, PROJECT_FOLDER);
  const found = fs.lstatSync(place, { throwIfNoEntry: false });
  if (!found?.isDirectory() || !holdsExactly(place, withoutStrayLinks(tree))) {
    // Renamed into place, so that the folder is never seen half written.
    const staged = join(delivery.folder, `.sparc-${randomUUID()}`);
    try {
      await writeTree(tree, staged);
      if (found) {
        const to = moveAside(delivery.folder, PROJECT_FOLDER);
        delivery.movedAside.push({ from: PROJECT_FOLDER, to });
      }
      fs.renameSync(staged, place);
    } finally {
      fs.rmSync(staged, { recursive: true, force: true });
    }
  }
  delivery.project = place;
  return strayLinks(tree);
}

function holdsExactly(root: string, tree: Tree): boolean {
  const statOf = statsWithin(root);
  const isThere = [...tree].every(([path, { kind, bytes }]) => {
    const stats = statOf(path);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return false;
    return kindOf(stats) === kind && readEntry(root, path, kind).bytes.equals(bytes);
  });
  const folders = new Set([...tree.keys()].flatMap((path) => [...foldersOf(path)]));
  const holdsNoMore = (folder: string): boolean =>
    fs
      .readdirSync(join(root, folder))
      .map((name) => posix.join(folder, name))
      .every((path) => tree.has(path) || folders.has(path));
  return isThere && ['.', ...folders].every(holdsNoMore);
}
