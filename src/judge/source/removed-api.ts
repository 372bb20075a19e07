import type { Files } from '../../domain/ports/repo';
import { resolveImport } from '../../domain/repo/imports';
import { folderOf, nameOf } from '../../domain/repo/paths';
import { grammarOf } from '../../syntax/parse';
import type { Fault } from '../faults';
import type { EditedFile } from './hunks';
import { exportsOf, type Exports } from './exports';
import { importedNames } from './imported-names';

export interface RemovedApi {
  /** Each place that still uses a name that is gone. */
  used: Fault[];
  /** Gone, and used nowhere here. It may be used outside the repository. */
  unused: Fault[];
}

/** Answers what the modules of one tree of files offer. */
class Modules {
  private readonly known = new Map<string, Promise<Exports | undefined>>();

  constructor(readonly files: Files) {}

  /** The files behind an import: one, or all of a Go package. */
  behind(importer: string, from: string): string[] {
    if (grammarOf(importer) === 'go') {
      const inside = this.goFiles().filter((path) => from.endsWith(`/${folderOf(path)}`));
      const [deepest] = inside.map(folderOf).sort((a, b) => b.length - a.length);
      return inside.filter((path) => folderOf(path) === deepest);
    }
    const file = resolveImport(importer, from, (path) => this.files.read(path) !== undefined);
    return file ? [file] : [];
  }

  /** The module that a file is a part of. */
  around(path: string): string[] {
    if (grammarOf(path) !== 'go') return [path];
    return this.goFiles().filter((other) => folderOf(other) === folderOf(path));
  }

  exports(path: string): Promise<Exports | undefined> {
    const read = async (): Promise<Exports | undefined> =>
      exportsOf(path, (await this.files.readText(path)) ?? '');
    if (!this.known.has(path)) this.known.set(path, read());
    return this.known.get(path) as Promise<Exports | undefined>;
  }

  async offers(
    paths: string[],
    name: string,
    seen = new Set<string>(),
  ): Promise<'yes' | 'maybe' | 'no'> {
    let answer: 'maybe' | 'no' = 'no';
    for (const path of paths.filter((one) => !seen.has(one))) {
      seen.add(path);
      const found = await this.exports(path);
      if (found?.names.has(name)) return 'yes';
      const isSubmodule = nameOf(path) === '__init__.py' && this.behind(path, `.${name}`)[0];
      if (!found || found.isOpen || isSubmodule) answer = 'maybe';
      for (const from of found?.passesOn ?? []) {
        const next = this.behind(path, from);
        const passed = next[0] ? await this.offers(next, name, seen) : 'maybe';
        if (passed === 'yes') return passed;
        if (passed === 'maybe') answer = passed;
      }
    }
    return answer;
  }

  private goFiles(): string[] {
    const paths = this.files.files.map(({ path }) => path);
    return paths.filter((path) => path.endsWith('.go') && !path.endsWith('_test.go'));
  }
}

interface Gone {
  path: string;
  name: string;
  /** Where it was declared. Absent if the file only passed it on. */
  line?: number;
}

async function namesGone(before: Modules, after: Modules, edited: EditedFile[]): Promise<Gone[]> {
  const gone: Gone[] = [];
  for (const { path } of edited.filter((file) => file.before)) {
    const old = await before.exports(path);
    const names = new Map(old?.names);
    for (const other of (old?.passesOn ?? []).flatMap((from) => before.behind(path, from))) {
      for (const name of (await before.exports(other))?.names.keys() ?? [])
        if (!names.has(name)) names.set(name, undefined);
    }
    for (const [name, line] of names) {
      if ((await after.offers(after.around(path), name)) === 'no') gone.push({ path, name, line });
    }
  }
  return gone;
}

/** The exported names that a patch takes away. The tests' own uses are left to their runs. */
export async function findRemovedApi(
  files: { before: Files; after: Files },
  edited: EditedFile[],
  isTest: (path: string) => boolean,
): Promise<RemovedApi> {
  const [before, after] = [new Modules(files.before), new Modules(files.after)];
  const gone = await namesGone(before, after, edited);
  const names = new Set(gone.map(({ name }) => name));
  const used = new Map<string, Fault>();
  const stillUsed = new Set<string>();

  for (const { path } of names.size > 0 ? files.after.files : []) {
    const text = grammarOf(path) && !isTest(path) && (await files.after.readText(path));
    if (!text || ![...names].some((name) => name === 'default' || text.includes(name))) continue;
    for (const { from, name, line } of await importedNames(path, text)) {
      if (!names.has(name)) continue;
      const source = before.behind(path, from);
      if ((await before.offers(source, name)) !== 'yes') continue;
      if ((await after.offers(after.behind(path, from), name)) !== 'no') continue;
      stillUsed.add(name);
      const what = `is gone from ${from}, and ${path} still uses it`;
      if (!used.has(what + name))
        used.set(what + name, { kind: 'removed-api', name, file: path, line, what });
    }
  }

  const unused: Fault[] = [];
  const elsewhere = edited.map(({ path }) => path);
  for (const { path, name, line } of gone) {
    if (!line || name.startsWith('_') || stillUsed.has(name)) continue;
    // A name that moved, with its users, is a matter of layout.
    if ((await after.offers(elsewhere, name)) === 'yes') continue;
    const what = `is no longer exported by ${path}; nothing here uses it, but code elsewhere may`;
    unused.push({ kind: 'removed-api', name, file: path, what });
  }
  return { used: [...used.values()], unused };
}
