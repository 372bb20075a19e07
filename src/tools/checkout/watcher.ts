import { readdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { foldersOf } from '../../workspace/paths';
import type { RepoSettings } from '../../workspace/settings';
import { checkPath, limitCounter, tooManyFiles, type Tree } from '../../workspace/tree';
import type { Folder } from './folder';
import { type FolderEntry, IgnoreRules } from './ignore-rules';
import { isBuildOutput, isLeftover } from './leftovers';

const LONGEST_TURN_MS = 20;
const LARGEST_RULES = 2 ** 20;
/** The steps in which file systems count time. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [10, 2000];

interface Child extends FolderEntry {
  name: string;
}

/** A command cannot set `ctime`, so no write escapes this. */
const isUntouched = (one: Stats, other: Stats): boolean =>
  one.ctimeMs === other.ctimeMs && one.ino === other.ino && one.size === other.size;

/**
 * Finds the files that were touched since it last looked, by their times as git does. It reads no
 * `.git` and runs nothing in the folder, so no hook, filter or setting of the repository has a say.
 */
export class Watcher {
  private seen = new Map<string, Stats>();
  /** What the toolchain has laid into the folder. */
  private readonly laid = new Set<string>();
  private readonly rules: IgnoreRules;
  /** A folder whose time is as it was holds the same names. */
  private listings = new Map<string, { stats: Stats; children: Child[] }>();
  private newestMs = 0;

  constructor(
    private readonly folder: Folder,
    private readonly base: Tree,
    private readonly baseFolders: ReadonlySet<string>,
    private readonly settings: RepoSettings,
  ) {
    this.rules = new IgnoreRules(settings);
  }

  /** Undefined stands for a file that is gone. A path or size past a limit throws a `PermanentError`. */
  async touched(kept: ReadonlySet<string>): Promise<Map<string, Stats | undefined>> {
    const found = await this.list(kept);
    const touched = new Map<string, Stats | undefined>();
    for (const path of this.seen.keys()) if (!found.has(path)) touched.set(path, undefined);
    for (const [path, stats] of found) {
      if (this.seen.get(path) === stats) continue;
      touched.set(path, stats);
      this.newestMs = Math.max(this.newestMs, stats.ctimeMs);
    }
    this.seen = found;
    return touched;
  }

  /** Takes the files as they are: what has happened to them is not the author's work. */
  async overlook(kept: ReadonlySet<string>): Promise<void> {
    for (const path of (await this.touched(kept)).keys()) {
      if (this.base.has(path) || kept.has(path)) continue;
      this.laid.add(path);
      this.seen.delete(path);
    }
  }

  /** For a file that the host has just written or removed. */
  record(path: string, stats: Stats | undefined): void {
    if (stats) this.seen.set(path, stats);
    else this.seen.delete(path);
    this.newestMs = Math.max(this.newestMs, stats?.ctimeMs ?? 0);
  }

  /** A write within the same tick of the clock as the last would leave a file's time as it is. */
  async awaitNextTick(): Promise<void> {
    const tick = this.newestMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
    const wait = Math.min(tick, this.newestMs + tick - Date.now());
    if (wait > 0) await sleep(wait);
  }

  /** The base's files and those `kept`, and any other that is neither ignored nor a leftover. */
  private async list(kept: ReadonlySet<string>): Promise<Map<string, Stats>> {
    const { folder, base, baseFolders, settings } = this;
    const keptFolders = foldersAround(kept);
    // The folder is asked first, which unlocks it.
    const exists = (path: string): boolean => !!folder.stat(dirname(path)) && !!folder.stat(path);
    const found = new Map<string, Stats>();
    const count = limitCounter(settings);
    const take = (path: string): void => {
      const stats = folder.stat(path);
      if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
      count(stats.size);
      // Keeping the old object lets the new one die young, which spares the collector much.
      const known = this.seen.get(path);
      found.set(path, known && isUntouched(known, stats) ? known : stats);
    };
    const earlier = this.listings;
    this.listings = new Map();
    let [entered, pausedAt] = [0, performance.now()];
    // `keptOnly` is for build output in which the author has written a file.
    const ahead = [{ at: '', keptOnly: false }];
    while (ahead.length > 0) {
      const strangers: FolderEntry[] = [];
      for (let next = ahead.pop(); next; next = ahead.pop()) {
        const { at, keptOnly } = next;
        if (++entered > settings.maxFiles) throw tooManyFiles(settings);
        for (const { name, path, isFolder } of this.enter(at, earlier)) {
          if (isFolder ? baseFolders.has(path) : base.has(path) || kept.has(path)) {
            if (isFolder) ahead.push({ at: `${path}/`, keptOnly });
            else take(path);
            continue;
          }
          if (name === '.git' || this.laid.has(path)) continue;
          const isOutput =
            keptOnly || isLeftover(path) || (isFolder && isBuildOutput(path, exists));
          if (isFolder && keptFolders.has(path)) ahead.push({ at: `${path}/`, keptOnly: isOutput });
          else if (!isOutput) strangers.push({ path, isFolder });
        }
        if (performance.now() - pausedAt < LONGEST_TURN_MS) continue;
        await nextTurn();
        pausedAt = performance.now();
      }
      for (const { path, isFolder } of await this.rules.notIgnored(strangers)) {
        checkPath(path);
        if (isFolder) ahead.push({ at: `${path}/`, keptOnly: false });
        else take(path);
      }
    }
    return found;
  }

  private enter(at: string, earlier: Watcher['listings']): Child[] {
    const { folder } = this;
    // A folder that changed within this tick could change again and keep its time.
    const settledMs = Date.now() - COARSE_TICK_MS;
    const stats = folder.stat(at.slice(0, -1));
    if (!stats?.isDirectory()) return [];
    const known = earlier.get(at);
    const listing =
      known && isUntouched(known.stats, stats) ? known : { stats, children: this.childrenOf(at) };
    if (stats.ctimeMs < settledMs) this.listings.set(at, listing);
    const { children } = listing;
    const path = `${at}.gitignore`;
    const rules = children.some(({ name }) => name === '.gitignore')
      ? folder.stat(path)
      : undefined;
    const isRead = rules?.isFile() && rules.size <= LARGEST_RULES;
    this.rules.set(at, rules && isRead ? folder.read(path, rules).bytes : undefined);
    return children;
  }

  private childrenOf(at: string): Child[] {
    return readdirSync(`${this.folder.root}/${at}`, { withFileTypes: true }).map((entry) => ({
      name: entry.name,
      path: at + entry.name,
      isFolder: entry.isDirectory(),
    }));
  }
}

export function foldersAround(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) for (const folder of foldersOf(path)) folders.add(folder);
  return folders;
}
