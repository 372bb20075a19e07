import { dialectOf, folderOf, joinPath } from './paths';

const SCRIPT_ENDINGS = ['ts', 'tsx', 'js', 'jsx', 'mjs', 'cjs', 'mts', 'cts'];

/** The places, without an ending, that a Python module could be in. */
export function pythonPlaces(importer: string, module: string): string[] {
  const dots = /^\.*/.exec(module)?.[0].length ?? 0;
  const tail = '../'.repeat(Math.max(0, dots - 1)) + module.slice(dots).replaceAll('.', '/');
  const roots = dots > 0 ? [folderOf(importer)] : ['', 'src', folderOf(importer)];
  return roots.flatMap((root) => joinPath(root, tail) ?? []);
}

/** The file of the repository that an import names. Go imports folders, so it has none. */
export function resolveImport(
  importer: string,
  from: string,
  exists: (path: string) => boolean,
): string | undefined {
  if (dialectOf(importer) === 'python') {
    return pythonPlaces(importer, from)
      .flatMap((place) => [`${place}.py`, `${place}/__init__.py`])
      .find(exists);
  }
  const aliased = /^[@~]\/(.*)/.exec(from)?.[1];
  if (!aliased && !from.startsWith('.')) return undefined;
  const place = aliased ? `src/${aliased}` : joinPath(folderOf(importer), from);
  if (place === undefined) return undefined;
  const stems = [place.replace(/\.[cm]?jsx?$/, ''), place ? `${place}/index` : 'index'];
  const guesses = stems.flatMap((stem) => SCRIPT_ENDINGS.map((ending) => `${stem}.${ending}`));
  return [place, ...guesses].find(exists);
}
